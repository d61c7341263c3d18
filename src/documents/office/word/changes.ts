import { counted } from "../../table.js";
import { attribute, children, descendants, type Element, textOf } from "../../xml.js";

const VERBS: Record<string, string> = { ins: "inserted", del: "deleted", moveFrom: "moved away", moveTo: "moved here" };
const CONTEXT_CHARS = 40;

interface Change {
  verb: string;
  author: string;
  text: string;
  /** The unchanged text just before it. */
  after: string;
}

/** A note to put above a document, and the list to put below it. Both are empty if no change is tracked. */
export function trackedChanges(parts: Element[]): { note: string; list: string } {
  const changes = parts.flatMap((part) => descendants(part, "p")).flatMap(changesIn);
  if (changes.length === 0) {
    const marks = [...Object.keys(VERBS), "rPrChange", "pPrChange"];
    const isTracked = parts.some((part) => descendants(part, ...marks).length > 0);
    return { note: isTracked ? "[It has tracked changes of formatting or layout, shown as accepted.]" : "", list: "" };
  }
  const lines = changes.map(
    ({ verb, author, text, after }) => `- ${author} ${verb} "${text.trim()}"${after && ` after "${after}"`}`,
  );
  return {
    note: `[It has ${counted(changes.length, "tracked change")}, shown as accepted and listed at the end.]`,
    list: `## Tracked changes\n\n${lines.join("\n")}`,
  };
}

function changesIn(paragraph: Element): Change[] {
  const changes: Change[] = [];
  let before = "";
  let previous: Change | undefined;
  const visit = (element: Element): void => {
    const verb = Object.hasOwn(VERBS, element.name) ? VERBS[element.name] : undefined;
    if (!verb && element.name !== "r") return void children(element).forEach(visit);
    const text = descendants(element, "t", "delText").map(textOf).join("");
    if (text === "") return;
    const author = attribute(element, "author") || "Someone";
    if (!verb) {
      before += text;
      previous = undefined;
    } else if (previous?.verb === verb && previous.author === author) previous.text += text;
    else {
      const after = before.length > CONTEXT_CHARS ? `…${before.slice(-CONTEXT_CHARS).trimEnd()}` : before.trim();
      previous = { verb, author, text, after };
      changes.push(previous);
    }
  };
  visit(paragraph);
  return changes.filter(({ text }) => text.trim() !== "");
}
