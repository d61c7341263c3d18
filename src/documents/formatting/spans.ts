/** How a piece of text looks. Colours are names such as `red #FF0000`. */
export interface Look {
  bold?: boolean;
  italic?: boolean;
  underline?: boolean;
  strike?: boolean;
  script?: "sup" | "sub";
  colour?: string;
  highlight?: string;
  hidden?: boolean;
  link?: string;
}

export interface Span {
  text: string;
  look: Look;
}

type Mark = (look: Look) => [open: string, close: string] | false | "" | undefined;

/** From the outermost inward. */
const MARKS: Mark[] = [
  ({ hidden }) => hidden && ["[hidden text: ", "]"],
  ({ link }) => link && ["[", `](${link})`],
  ({ highlight }) => highlight && [`[${highlight} highlight: `, "]"],
  ({ colour }) => colour && [`[${colour} text: `, "]"],
  ({ strike }) => strike && ["~~", "~~"],
  ({ bold }) => bold && ["**", "**"],
  ({ italic }) => italic && ["*", "*"],
  ({ underline, link }) => underline && !link && ["<u>", "</u>"],
  ({ script }) => script && [`<${script}>`, `</${script}>`],
];

/** Editors split text into runs anywhere, so neighbours that share a mark get it once. */
export function joinSpans(spans: Span[], depth = 0): string {
  const mark = MARKS[depth];
  if (!mark) return spans.map(({ text }) => text).join("");
  const groups: { open: string; close: string; spans: Span[] }[] = [];
  for (const span of spans) {
    const [open, close] = mark(span.look) || ["", ""];
    const last = groups.at(-1);
    if (last && ((last.open === open && last.close === close) || span.text.trim() === "")) last.spans.push(span);
    else groups.push({ open, close, spans: [span] });
  }
  return groups.map((group) => wrap(joinSpans(group.spans, depth + 1), group.open, group.close)).join("");
}

/** The marks go inside the white space, and never around nothing. */
function wrap(text: string, open: string, close: string): string {
  const core = open && text.trim();
  return core && close !== `](${core})` ? text.replace(core, () => open + core + close) : text;
}

/** The colour of most of a document's text, which is stated once and not marked. */
export function dominantColour(runs: { colour: string | undefined; length: number }[]): string | undefined {
  const lengths = new Map<string | undefined, number>();
  for (const { colour, length } of runs) lengths.set(colour, (lengths.get(colour) ?? 0) + length);
  const total = runs.reduce((sum, { length }) => sum + length, 0);
  return total < 1000 ? undefined : [...lengths].find(([, length]) => length > total * 0.7)?.[0];
}

export function pictureMarkdown(description: string | undefined, path: string): string {
  return `![${description?.replace(/\s+/g, " ").trim() ?? ""}](${path})`;
}
