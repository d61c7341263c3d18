import { jsonrepair } from "jsonrepair";
import { strictJson } from "../../text/json.js";

/** jsonrepair takes quadratic time on some texts. Longer arguments go back to the model as invalid. */
const MAX_REPAIRED_CHARS = 25_000;

/** Also takes single quotes, bare keys, trailing commas and Python's constants. */
export function lenientJson(text: string): unknown {
  try {
    return strictJson(text) ?? (text.length > MAX_REPAIRED_CHARS ? undefined : JSON.parse(jsonrepair(text)));
  } catch {
    return undefined;
  }
}

/** Where the bracket at `start` is closed, counting from past it. Undefined when it never is, as in a cut reply. */
export function endOfBrackets(text: string, start: number): number | undefined {
  let depth = 0;
  let quote = "";
  for (let at = start; at < text.length; at++) {
    const char = text.charAt(at);
    if (quote && char === "\\") at++;
    else if (quote) quote = char === quote ? "" : quote;
    else if (char === '"' || char === "'") quote = char;
    else if ("{[(".includes(char)) depth++;
    else if ("}])".includes(char) && --depth === 0) return at + 1;
  }
  return undefined;
}

/** The complete objects and lists with which a text begins, one after the other. */
export function leadingValues(text: string): { values: unknown[]; rest: string } {
  const values: unknown[] = [];
  let rest = text.trimStart();
  while (/^[{[]/.test(rest)) {
    const end = endOfBrackets(rest, 0);
    const value = end === undefined ? undefined : lenientJson(rest.slice(0, end));
    if (value === undefined) break;
    values.push(value);
    rest = rest.slice(end).replace(/^[\s,;]+/, "");
  }
  return { values, rest };
}
