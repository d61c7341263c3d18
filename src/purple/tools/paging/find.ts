import { sumBy } from "es-toolkit";
import { allMatches, MAX_MATCHES, type Span, search, wordsOf } from "./matches.js";
import { around, merged, type Places, render } from "./passages.js";
import { formsOf, searchable } from "./searchable.js";

const MAX_NEAR_MATCHES = 12;
/** A passage stops at a heading, so none runs from one text into the next. */
const TEXT_BREAK = "\n#\n";

/** The passages that hold the phrase, or else those that hold most of its words; null when there are none. */
export function findPassages(text: string, given: string, places: Places): string | null {
  const phrase = phraseOf(given);
  const seen = searchable(text);
  const [exact, other] = allMatches(text, seen, phrase);
  const count = exact.count + other.length;
  if (count > 0) {
    const spans = [...exact.spans, ...other].sort((a, b) => a.start - b.start).slice(0, MAX_MATCHES);
    const forms = other.length > 0 ? `, ${other.length} of them in other forms of its words` : "";
    const shown = count > spans.length ? `; the first ${spans.length} follow` : "";
    const title = `${count} ${count === 1 ? "match" : "matches"} for "${phrase}"${forms}${shown}.`;
    return `${title}\n${render(text, merged(spans.map((span) => around(text, span))), places)}`;
  }
  const near = nearest(text, seen, phrase);
  if (near.length === 0) return null;
  return `No exact match for "${phrase}". These passages hold some of its words.\n${render(text, near, places)}`;
}

/** The indexes of the texts that hold the phrase, most matches first. Where none does, of the few that come nearest. */
export function bestTexts(texts: string[], given: string): number[] {
  const phrase = phraseOf(given);
  const seen = texts.map(searchable);
  const counts = texts.map((text, at) => {
    const [exact, other] = allMatches(text, seen[at] ?? "", phrase);
    return exact.count + other.length / 2;
  });
  const holders = [...counts.keys()].filter((at) => counts[at]).sort((a, b) => (counts[b] ?? 0) - (counts[a] ?? 0));
  if (holders.length > 0) return holders;
  const joined = (parts: string[]): string => TEXT_BREAK + parts.join(TEXT_BREAK);
  let length = 0;
  const ends = texts.map((text) => (length += TEXT_BREAK.length + text.length));
  const near = nearest(joined(texts), joined(seen), phrase).map(({ start }) => ends.findIndex((end) => start < end));
  return [...new Set(near)].slice(0, MAX_NEAR_MATCHES / 3);
}

function phraseOf(given: string): string {
  return given.slice(0, 200).replace(/^["'](.+)["']$/, "$1");
}

/** Rare words count for more than common ones. */
function nearest(text: string, seen: string, phrase: string): Span[] {
  const words = [...new Set(wordsOf(phrase).filter((word) => word.length > 1))].slice(0, 12).map(formsOf);
  const searches = words.map((word) => ({ pattern: new RegExp(word, "i"), ...search(seen, word) }));
  const scored = searches
    .flatMap(({ spans }) => spans.slice(0, 200).map((span) => around(text, span)))
    .map((span) => {
      const passage = seen.slice(span.start, span.end);
      const held = searches.filter(({ pattern }) => pattern.test(passage));
      return { ...span, score: sumBy(held, ({ count }) => 1 / Math.log2(count + 2)) };
    })
    .sort((a, b) => b.score - a.score);
  const best: Span[] = [];
  for (const span of scored) {
    if (best.length < MAX_NEAR_MATCHES && best.every((other) => span.end <= other.start || other.end <= span.start)) {
      best.push(span);
    }
  }
  return best;
}
