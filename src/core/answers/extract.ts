/** Every pattern here is bounded or free of backtracking, and no text is read twice: replies come from strangers. */
const markers =
  /(?<open><answer {0,8}>)|(?<close><\/answer {0,8}>)|(?<![a-z\d])final[ _]answer(?: is)?[*_` ]{0,6}[:：]|^[#*_ ]{0,8}final answer[*_ ]{0,6}$/gim;

/** What a model writes when it repeats the instructions. */
const placeholder =
  /^(?:\.{3}|…|(?:[[<{(] ?)?(?:(?:your|my|the)[ _](?:final[ _])?answer(?:[ _]here)?|answer[ _]here)(?: ?[\]>})])?\.?|[[<{](?:final[ _])?answer[\]>}])$/i;

/** "Between <answer> and </answer>" names the tags, while `<answer>and</answer>` answers. */
const tagsNamed = /<answer>`? and `?<\/answer>/gi;

const listItem = /^\s{0,8}(?:[-*+•–]|\d{1,3}[.)]|\(?[a-z]\))\s|^\|/;
/** A few words that are no sentence and no label. */
const shortName = /^[\p{L}\p{N}][^:!?]{0,39}(?<!\.)$/u;

const emphasis = ["***", "**", "__", "`", "*", "$$"];

/** The last `<answer>` tag or `FINAL ANSWER:` line that holds something, else the last `\boxed{}`, else the whole reply. */
export function extractAnswer(reply: string): string {
  const spoken = withoutThinking(reply).trim();
  if (spoken !== "") return markedAnswer(spoken) ?? lastBox(spoken) ?? spoken;
  return markedAnswer(reply.replace(/<\/?think(?:ing)?>/gi, "\n")) ?? "";
}

/** Whether the reply points out its answer, with a tag, a `FINAL ANSWER:` line or a box. */
export function hasMarkedAnswer(reply: string): boolean {
  return extractAnswer(reply) !== reply.trim();
}

/** A chat template may have opened the block itself, and a reply that was cut off never closes it. */
function withoutThinking(reply: string): string {
  let kept: string[] = [];
  let [from, thinking] = [0, false];
  for (const tag of reply.matchAll(/<(\/?)think(?:ing)?>/gi)) {
    if (!thinking && tag[1]) kept = [];
    else if (!thinking) kept.push(reply.slice(from, tag.index));
    thinking = !tag[1];
    from = tag.index + tag[0].length;
  }
  return kept.join("") + (thinking ? "" : reply.slice(from));
}

interface Marker {
  kind: "open" | "close" | "line";
  /** The emphasis that opens just before it, such as `**`. */
  lead: string;
  text: string;
  /** The text from here to the next marker. */
  rest: string;
}

function markedAnswer(reply: string): string | undefined {
  if (/^(<answer>\s*<\/answer>|final answer:)$/i.test(reply)) return "";
  const all = markersIn(reply.replace(tagsNamed, ""));
  const answers = all.map((marker, at) => {
    if (marker.kind === "close") return undefined;
    return usable(all[at + 1]?.kind === "close" ? unwrapped(unfenced(marker.rest)) : valueOnLine(marker));
  });
  return answers.findLast(Boolean);
}

function markersIn(reply: string): Marker[] {
  return [...reply.matchAll(markers)].map(({ 0: text, index, groups }, at, all) => ({
    kind: groups?.open ? "open" : groups?.close ? "close" : "line",
    lead: /[*_`]*$/.exec(reply.slice(Math.max(index - 3, 0), index))?.[0] ?? "",
    text,
    rest: reply.slice(index + text.length, all[at + 1]?.index),
  }));
}

function usable(value: string): string | undefined {
  return value === "" || placeholder.test(value) ? undefined : value;
}

function lastBox(reply: string): string | undefined {
  const box = reply.lastIndexOf("\\boxed{");
  if (box < 0) return undefined;
  const inside = reply.slice(box + "\\boxed{".length);
  let depth = 1;
  for (const { 0: mark, index } of inside.matchAll(/\\.|[{}]/g)) {
    depth += mark === "{" ? 1 : mark === "}" ? -1 : 0;
    if (depth === 0) return usable(unwrapped(inside.slice(0, index)));
  }
  return undefined;
}

/** The rest of the marker's line, or the next line that holds something, with the list that it starts. */
function valueOnLine({ kind, lead, text, rest }: Marker): string {
  // "I put it in <answer> tags" opens nothing.
  if (kind === "open" && /^`? ?(tags?|blocks?|elements?)\b/i.test(rest)) return "";
  const stillOpen = lead !== "" && !text.includes(lead) ? lead : "";
  const closesAtOnce = stillOpen !== "" && rest.trimStart().startsWith(stillOpen);
  const lines = (closesAtOnce ? rest.trimStart().slice(stillOpen.length) : rest).split("\n");
  const start = lines.findIndex((each) => !/^(```\w*|\$\$|\\\[)?$/.test(each.trim()));
  const line = lines[start]?.trim() ?? "";
  const end = stillOpen === "" || closesAtOnce ? -1 : line.lastIndexOf(stillOpen);
  if (end > 0) return unwrapped(line.slice(0, end));
  const more = restOfList(line, lines.slice(start + 1), start > 0);
  return more === "" ? unwrapped(line) : `${line}\n${more}`;
}

/** The lines that go on with `first`: items under an item or a colon, a line after a comma, or a column of short names. */
function restOfList(first: string, below: string[], isUnderMarker: boolean): string {
  const isList = listItem.test(first) || /:\*{0,2}$/.test(first);
  const end = below.findIndex((line, at) => {
    if (isList) return line.trim() !== "" && !listItem.test(line) && !/^( {2}|\t)/.test(line);
    if (line.trim() === "") return true;
    const followsComma = /[,;]$/.test((below[at - 1] ?? first).trimEnd());
    return !followsComma && !(isUnderMarker && shortName.test(first) && shortName.test(line.trim()));
  });
  return below
    .slice(0, end < 0 ? undefined : end)
    .join("\n")
    .trimEnd();
}

function unfenced(value: string): string {
  return /^```\w*\r?\n([\s\S]*)```$/.exec(value.trim())?.[1] ?? value;
}

/** Takes off markup around the whole value: bold, code, or LaTeX's box. */
function unwrapped(value: string): string {
  let text = value.trim();
  for (let depth = 0; depth < 4; depth++) text = (insideEmphasis(text) ?? insideBox(text) ?? text).trim();
  return text;
}

function insideEmphasis(text: string): string | undefined {
  const bare = text.endsWith(".") ? text.slice(0, -1) : text;
  const mark = emphasis.find((each) => bare.length > 2 * each.length && bare.startsWith(each) && bare.endsWith(each));
  if (mark === undefined) return undefined;
  const inner = bare.slice(mark.length, -mark.length);
  return inner.includes(mark) || (mark === "__" && /^[a-z]+$/.test(inner)) ? undefined : inner;
}

function insideBox(text: string): string | undefined {
  return /^(?:\$|\\[([] ?)?\\(?:boxed|text)\{(.*)\}(?:\$| ?\\[)\]])?\.?$/.exec(text)?.[1];
}
