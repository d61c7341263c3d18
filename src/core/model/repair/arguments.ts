import { isRecord, type Json, strictJson } from "../../text/json.js";
import { endOfBrackets, leadingValues, lenientJson } from "./json.js";

/**
 * A name and a value. Values stay text: the tool's own schema later says which are numbers or lists. A field that is
 * never closed matches to the end, or the text would be searched again for each such field.
 */
const TAGGED_FIELDS = [
  /<parameter=["']?([\w-]+)["']?>\n?([\s\S]*?)\n?(?:<\/parameter>|(?=<parameter=|<\/function>)|(?<open>$))/g,
  /<[^<>\s]{0,20}param(?:eter)? name=["']([\w-]+)["'][^>]{0,80}>([\s\S]*?)(?:<\/[^<>\s]{0,20}param(?:eter)?>|(?<open>$))/g,
  /<arg_key>([\w-]+)<\/arg_key>\s*<arg_value>([\s\S]*?)(?:<\/arg_value>|(?<open>$))/g,
  /<([\w-]+)>\n?([\s\S]*?)\n?(?:<\/\1>|(?<open>$))/g,
];

/** The arguments with which a text begins, in any dialect. Undefined when they are unreadable or were cut off. */
export function argumentsAt(given: string): Json | undefined {
  const text = given.trimStart().replace(/^```(json)?\s*/, "");
  if (text.startsWith("(")) return keywordArguments(text);
  if (text.startsWith("{")) return [leadingValues(withJsonQuotes(text)).values[0]].find(isRecord);
  if (text.startsWith("</")) return {};
  for (const pattern of TAGGED_FIELDS) {
    const matches = [...text.matchAll(pattern)].filter(({ groups }) => groups?.open === undefined);
    const last = matches.at(-1);
    if (!last) continue;
    const isCut = /<[^<>\s/]{0,20}(param(eter)?[= ]|arg_key>)/.test(text.slice(last.index + last[0].length));
    return isCut ? undefined : Object.fromEntries(matches.map(([, name, value]) => [name, value]));
  }
  return undefined;
}

/** Gemma quotes strings with tokens of its own, and escapes nothing inside them. */
function withJsonQuotes(text: string): string {
  return text.replace(/(<\|"\|>|<escape>)([\s\S]*?)\1/g, (_, __, value: string) => JSON.stringify(value));
}

const PYTHON_TOKEN = /("""|''')([\s\S]*?)(?:\1|$)|"(?:[^"\\]|\\[\s\S])*"?|'(?:[^'\\]|\\[\s\S])*'?|\b(\w+)\s*=/g;

/** Python's `(port="Ferrow", days=[1, 2])`, or one JSON object in the brackets. */
function keywordArguments(text: string): Json | undefined {
  const inside = text.slice(1, (endOfBrackets(text, 0) ?? 1) - 1).trim();
  if (inside === "") return /^\(\s*\)/.test(text) ? {} : undefined;
  if (inside.startsWith("{")) return [lenientJson(inside)].find(isRecord);
  if (!/^\w+\s*=/.test(inside)) return undefined;
  const json = inside.replace(PYTHON_TOKEN, (token, _, long?: string, name?: string) => {
    if (name !== undefined) return `"${name}":`;
    return long === undefined ? token : JSON.stringify(long);
  });
  return [lenientJson(`{${json}}`)].find(isRecord);
}

/**
 * The JSON of a native call's arguments: several where a server glued calls together. Arguments that were cut off are
 * not repaired, since half a program or half a number would run as if it were whole.
 */
export function repairedArguments(given: string, isCut: boolean): string[] {
  const parsed = strictJson(given);
  if (given.trim() === "" || parsed === null) return ["{}"];
  if (isRecord(parsed) || isCut) return [given];
  if (typeof parsed === "string") return repairedArguments(parsed, false);
  const { values, rest } = leadingValues(given);
  const glued = values.filter(isRecord).map((value) => JSON.stringify(value));
  if (glued.length > 0 && /^(<|$)/.test(rest)) {
    const filled = [...new Set(glued)].filter((json) => json !== "{}");
    return filled.length > 0 ? filled : ["{}"];
  }
  const fields = (/\}[\s`"]*$/.test(given) ? [lenientJson(given)].find(isRecord) : undefined) ?? argumentsAt(given);
  return [fields ? JSON.stringify(fields) : given];
}
