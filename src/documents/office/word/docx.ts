import { numeral } from "../../formatting/numerals.js";
import { dominantColour } from "../../formatting/spans.js";
import { counted } from "../../table.js";
import { attribute, child, children, descendants, type Element, first, textOf } from "../../xml.js";
import type { Part } from "../package.js";
import { blocksMarkdown } from "./blocks.js";
import type { WordContext } from "./inline.js";
import { readNumbering } from "./numbering.js";
import { inheritedLook, readStyles, runLook, type StyleChain } from "./styles.js";

type NoteKind = "footnote" | "endnote" | "comment";

/** The numbers given so far to each kind of note, by their ids. They count in the order of reference. */
type NoteLabels = Record<NoteKind, Map<string | undefined, string>>;

const NOTE_KINDS: NoteKind[] = ["footnote", "endnote", "comment"];
const MARGINS = ["header", "footer"];
const SAMPLED_PARAGRAPHS = 200;
const MAX_SUBJECT_CHARS = 100;

const VERBS: Record<string, string> = { ins: "inserted", del: "deleted", moveFrom: "moved away", moveTo: "moved here" };
const CONTEXT_CHARS = 40;

interface Change {
  verb: string;
  author: string;
  text: string;
  /** The unchanged text just before it. */
  after: string;
}

export function docxToMarkdown(main: Part): string {
  const body = first(main.xml(), "body");
  if (!body) throw new Error("it has no body");
  const styles = readStyles(main.related("styles")[0]?.text() ?? "");
  const numbering = readNumbering(main.related("numbering")[0]?.xml(), styles);
  const labels: NoteLabels = { footnote: new Map(), endnote: new Map(), comment: new Map() };
  const usualColour = usualColourOf(body, styles);
  const contextOf = (part: Part): WordContext => ({
    part,
    styles,
    numbering,
    usualColour,
    refer: (reference) => `[^${labelOf(labels, reference.name.replace("Reference", "") as NoteKind, reference)}]`,
    blocks: blocksMarkdown,
    fields: [],
    inherited: [],
  });

  const text = blocksMarkdown(body, contextOf(main));
  const notes = NOTE_KINDS.flatMap((kind) =>
    main.related(`${kind}s`).flatMap((part) => notesMarkdown(kind, labels, body, contextOf(part))),
  );
  const margins = MARGINS.flatMap((kind) => main.related(kind)).map((part) => marginMarkdown(contextOf(part)));
  const others = [...NOTE_KINDS.map((kind) => `${kind}s`), ...MARGINS].flatMap((kind) => main.related(kind));
  const changes = trackedChanges([body, ...others.map((part) => part.xml())]);
  const colourNote = usualColour && `[Most of the text is ${usualColour}.]`;
  return [changes.note, colourNote, text, ...notes, ...new Set(margins), changes.list].filter(Boolean).join("\n\n");
}

function marginMarkdown(context: WordContext): string {
  const text = blocksMarkdown(children(context.part.xml())[0], context);
  return text && `Page ${context.part.type}:${text.startsWith("|") ? "\n\n" : " "}${text}`;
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
  const notes = new Map(children(children(context.part.xml())[0], kind).map((note) => [attribute(note, "id"), note]));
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

/** A note to put above a document, and the list to put below it. Both are empty if no change is tracked. */
function trackedChanges(parts: Element[]): { note: string; list: string } {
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
