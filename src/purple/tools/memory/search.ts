import MiniSearch from "minisearch";
import type { AttemptContext } from "../../../core/contract/attempt.js";
import { messageOf } from "../../../core/contract/errors.js";
import type { Embed } from "../../../core/model/embeddings.js";
import { type Entry, readEntries, searchTextOf } from "./entries.js";
import { similarities } from "./vectors.js";

export interface Found {
  all: Entry[];
  /** Best first. */
  entries: Entry[];
  /** Why only words were matched, when an embedding endpoint is set. */
  embeddingError?: string;
}

const MAX_QUERY_CHARS = 1000;
const MIN_RELATED_SCORE = 0.2;
const SEMANTIC_WEIGHT = 0.6;

const stopWords = new Set(
  `a about an and any are as at be but by can did do does for from had has have how i if in is it its me my no not of
  on or our s should so that the their there this to was we were what when where which who why will with you your`.split(
    /\s+/,
  ),
);

/** Full-text search, fused with embeddings where there are any. With no words, it finds all, newest first. */
export async function search(store: string, words: string, context: AttemptContext, embed?: Embed): Promise<Found> {
  const all = await readEntries(store);
  if (!words.trim() || all.length === 0) return { all, entries: all };
  const query = words.slice(0, MAX_QUERY_CHARS).toWellFormed();
  const texts = all.map(searchTextOf);
  const byWords = wordScores(texts, query);
  if (!embed) return { all, entries: ranked(all, byWords) };
  try {
    const byMeaning = semanticScores(await similarities(store, query, texts, (batch) => embed(batch, context)));
    const fuse = (score: number, at: number): number =>
      score * (1 - SEMANTIC_WEIGHT) + (byMeaning[at] ?? score) * SEMANTIC_WEIGHT;
    return { all, entries: ranked(all, byWords.map(fuse)) };
  } catch (error) {
    context.signal.throwIfAborted();
    return { all, entries: ranked(all, byWords), embeddingError: messageOf(error) };
  }
}

function ranked(entries: Entry[], scores: number[]): Entry[] {
  return entries
    .map((entry, at) => ({ entry, score: scores[at] ?? 0 }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ entry }) => entry);
}

/** From 0 to 1. BM25 is scaled by the share of the query that matched, so that one stray word counts for little. */
function wordScores(texts: string[], query: string): number[] {
  const index = new MiniSearch({ fields: ["text"], tokenize: terms, processTerm: (term) => term });
  index.addAll(texts.map((text, id) => ({ id, text })));
  const isLongWord = (term: string): boolean => /^\p{L}{5,}$/u.test(term);
  const hits = index.search(query, { prefix: (term) => term.length > 3, fuzzy: (term) => isLongWord(term) && 0.2 });
  const [best, asked] = [hits[0]?.score ?? 1, new Set(terms(query)).size];
  const scores = texts.map(() => 0);
  for (const { id, score, queryTerms } of hits) scores[id] = (score / best) * Math.min(1, queryTerms.length / asked);
  return scores;
}

/** From 0 to 1. Some models put every pair above 0.7, so the scale starts at the least similar text. */
function semanticScores(cosines: (number | undefined)[]): (number | undefined)[] {
  const known = cosines.filter((cosine) => cosine !== undefined);
  const floor = Math.max(MIN_RELATED_SCORE, Math.min(...known) - 0.05);
  const span = Math.max(Math.max(...known) - floor, 0.05);
  return cosines.map((cosine) => (cosine === undefined ? undefined : Math.max(0, cosine - floor) / span));
}

const segmenter = new Intl.Segmenter("en", { granularity: "word" });
const unspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

function terms(text: string): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase();
  return (plain.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [])
    .flatMap((word) => (unspaced.test(word) ? Array.from(segmenter.segment(word), ({ segment }) => segment) : word))
    .filter((word) => !stopWords.has(word));
}
