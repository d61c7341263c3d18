// The viewer's browser code uses this file too, so it needs nothing of Node.
import { escapeRegExp } from "es-toolkit";
import type { EventOf } from "../../core/contract/trace.js";
import type { TaskRecord } from "../store/records.js";

export type Span = [start: number, end: number];

/** A gold of one or two characters stands by chance in any long text. */
const SHORT_GOLD = 2;
const SHORT_TEXT = 200;
const MAX_GOLD_CHARS = 1_000;

/** Looks for the gold as whole words or a whole number. A gold that the question itself holds is evidence of nothing. */
export function goldFinder({ gold, question }: TaskRecord): (text: string) => boolean {
  const wanted = normalized(gold ?? "");
  const isIn = (text: string): boolean => !spansIn(text, wanted).next().done;
  if (isIn(question)) return () => false;
  return (text) => (wanted.length > SHORT_GOLD || text.length <= SHORT_TEXT) && isIn(text);
}

/** A search page repeats its query, so a result proves nothing when the agent put the gold in the call. */
export function showsGold({ failed, output, call }: EventOf<"tool">, holdsGold: (text: string) => boolean): boolean {
  return !failed && holdsGold(output) && !holdsGold(call.arguments);
}

/** Finds a value whatever its case, spacing, list separators and thousands separators. */
export function spanFinder(value: string): (text: string) => Span[] {
  const wanted = normalized(value);
  return (text) => [...spansIn(text, wanted)];
}

function* spansIn(text: string, wanted: string): Generator<Span> {
  if (!wanted || wanted.length > MAX_GOLD_CHARS) return;
  const plain = escapeRegExp(wanted).replaceAll(",", "\\s*[,;]\\s*").replaceAll(" ", "\\s+");
  // Separators and Unicode's case folding are slow to compile, which is much of a report's time.
  const source = /\d,\d/.test(text) ? plain.replace(/(?<=\d)(?=\d)/g, "(?:,(?=\\d{3}(?!\\d)))?") : plain;
  const pattern = new RegExp(`${source}(?:\\.0+(?!\\d))?`, /^[ -~]*$/.test(wanted) ? "gi" : "giu");
  for (const { index, 0: found } of text.matchAll(pattern)) {
    const span: Span = [index, index + found.length];
    if (standsAlone(text, span)) yield span;
  }
}

function normalized(text: string): string {
  return text
    .replace(/(?<=\d),(?=\d{3}(?!\d))/g, "")
    .replace(/\s+/g, " ")
    .replace(/ ?[,;] ?/g, ",")
    .trim();
}

function standsAlone(text: string, [start, end]: Span): boolean {
  const [before, after] = [text.slice(Math.max(0, start - 2), start), text.slice(end, end + 2)];
  if (/([\p{L}\p{N}]|\d\.)$/u.test(before) || /^([\p{L}\p{N}]|\.\d)/u.test(after)) return false;
  const isThousands = (digit: number): boolean => digit >= 0 && /^\d,\d{3}(?!\d)/.test(text.slice(digit, digit + 6));
  return !isThousands(start - 2) && !isThousands(end - 1);
}
