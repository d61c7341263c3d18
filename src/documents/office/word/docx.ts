import { numeral } from "../../formatting/numerals.js";
import { dominantColour } from "../../formatting/spans.js";
import { attribute, child, children, descendants, type Element, first, parseXml, textOf } from "../../xml.js";
import { chartMarkdown } from "../chart.js";
import { memberPath, type Part, paragraphTexts, partXml, relatedParts, relatedText } from "../package.js";
import { blocksMarkdown } from "./blocks.js";
import { trackedChanges } from "./changes.js";
import type { WordContext } from "./context.js";
import { readNumbering } from "./numbering.js";
import { inheritedLook, readStyles, runLook, type StyleChain } from "./styles.js";

type NoteKind = "footnote" | "endnote" | "comment";

/** The numbers given so far to each kind of note, by their ids. They count in the order of reference. */
type NoteLabels = Record<NoteKind, Map<string | undefined, string>>;

const NOTE_KINDS: NoteKind[] = ["footnote", "endnote", "comment"];
const SAMPLED_PARAGRAPHS = 200;
const MAX_SUBJECT_CHARS = 100;

export async function docxToMarkdown(main: Part): Promise<string> {
  const body = first(main.xml, "body");
  if (!body) throw new Error("it has no body");
  const styles = readStyles(await relatedText(main, "styles"));
  const numbering = readNumbering(parseXml(await relatedText(main, "numbering")), styles);
  const labels: NoteLabels = { footnote: new Map(), endnote: new Map(), comment: new Map() };
  const usualColour = usualColourOf(body, styles);
  const contextOf = async (part: Part): Promise<WordContext> => ({
    part,
    embedded: await embeddedParts(part),
    styles,
    numbering,
    usualColour,
    refer: (reference) => `[^${labelOf(labels, reference.name.replace("Reference", "") as NoteKind, reference)}]`,
    blocks: blocksMarkdown,
    fields: [],
    inherited: [],
  });

  const texts = [blocksMarkdown(body, await contextOf(main))];
  const sources = [body];
  for (const kind of NOTE_KINDS) {
    for (const part of await relatedParts(main, `${kind}s`)) {
      texts.push(...notesMarkdown(kind, labels, body, await contextOf(part)));
      sources.push(part.xml);
    }
  }
  const margins = new Set<string>();
  for (const kind of ["header", "footer"]) {
    for (const part of await relatedParts(main, kind)) {
      const text = blocksMarkdown(children(part.xml)[0], await contextOf(part));
      if (text) margins.add(`Page ${kind}:${text.startsWith("|") ? "\n\n" : " "}${text}`);
      sources.push(part.xml);
    }
  }
  const changes = trackedChanges(sources);
  const colourNote = usualColour && `[Most of the text is ${usualColour}.]`;
  return [changes.note, colourNote, ...texts, ...margins, changes.list].filter(Boolean).join("\n\n");
}

function usualColourOf(body: Element, styles: StyleChain): string | undefined {
  const paragraphs = descendants(body, "p");
  const step = Math.ceil(paragraphs.length / SAMPLED_PARAGRAPHS);
  const runs = paragraphs
    .filter((_, index) => index % step === 0)
    .flatMap((paragraph) => {
      const inherited = inheritedLook(paragraph, styles);
      return children(paragraph, "r").map((run) => ({
        colour: runLook(child(run, "rPr"), styles, inherited).colour,
        length: textOf(child(run, "t")).length,
      }));
    });
  return dominantColour(runs);
}

function labelOf(labels: NoteLabels, kind: NoteKind, element: Element): string {
  const id = attribute(element, "id");
  const number = labels[kind].size + 1;
  const label =
    labels[kind].get(id) ??
    (kind === "comment" ? `comment ${number}` : numeral(number, kind === "endnote" ? "lowerRoman" : "decimal"));
  labels[kind].set(id, label);
  return label;
}

function notesMarkdown(kind: NoteKind, labels: NoteLabels, body: Element, context: WordContext): string[] {
  const notes = new Map(children(children(context.part.xml)[0], kind).map((note) => [attribute(note, "id"), note]));
  // A reply to a comment need not be referred to in the text.
  if (kind === "comment") for (const note of notes.values()) labelOf(labels, kind, note);
  const subjects = kind === "comment" ? commentedTexts(body) : undefined;
  return [...labels[kind]].map(([id, label]) => {
    const whole = subjects?.get(id) ?? "";
    const subject = (whole.length > MAX_SUBJECT_CHARS ? `${whole.slice(0, MAX_SUBJECT_CHARS)}…` : whole).trim();
    const about = [attribute(notes.get(id), "author"), subject && `on "${subject}"`].filter(Boolean).join(", ");
    return `[^${label}]: ${about && `(${about}) `}${blocksMarkdown(notes.get(id), context)}`;
  });
}

/** The text that each comment is about, by the comment's id. */
function commentedTexts(body: Element): Map<string | undefined, string> {
  const texts = new Map<string | undefined, string>();
  const open = new Set<string | undefined>();
  for (const element of descendants(body, "commentRangeStart", "commentRangeEnd", "t")) {
    if (element.name === "commentRangeStart") open.add(attribute(element, "id"));
    else if (element.name === "commentRangeEnd") open.delete(attribute(element, "id"));
    else for (const id of open) texts.set(id, (texts.get(id) ?? "") + textOf(element));
  }
  return texts;
}

async function embeddedParts(part: Part): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const { type, target } of part.relations) {
    if (type === "chart" || type === "chartEx") texts.set(target, chartMarkdown(await partXml(part.archive, target)));
    if (type === "aFChunk")
      texts.set(target, `[An inserted document stands here. Read it at ${memberPath(part, target)}]`);
    if (type !== "diagramData") continue;
    const items = paragraphTexts(await partXml(part.archive, target)).flatMap((line) => (line ? `- ${line}` : []));
    texts.set(target, items.join("\n"));
  }
  return texts;
}
