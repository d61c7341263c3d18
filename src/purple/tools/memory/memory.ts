import { hash } from "node:crypto";
import { access, constants, mkdir } from "node:fs/promises";
import { join } from "node:path";
import MiniSearch from "minisearch";
import { z } from "zod";
import type { AttemptContext } from "../../../core/contract/attempt.js";
import { codeOf, GaiaError, messageOf } from "../../../core/contract/errors.js";
import { defineTool, type Tool, type ToolContext } from "../../../core/contract/tool.js";
import { type Embed, embedder } from "../../../core/model/embeddings.js";
import { makeScratchFolder, removeFolder } from "../../../core/process/scratch.js";
import type { Host } from "../../../core/settings/host.js";
import type { MemorySettings } from "../../../core/settings/memory.js";
import { redactor } from "../../../core/settings/secrets.js";
import { type Entry, forgetEntry, idOf, readEntries, saveEntry, searchTextOf } from "./entries.js";
import { similarities } from "./vectors.js";

const MAX_RECALLED_ENTRIES = 8;
const BRIEFING_LIMITS = { notes: 3, chars: 3000 };

interface Found {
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

const segmenter = new Intl.Segmenter("en", { granularity: "word" });
const unspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

/** Fails when the folder cannot be used, so that a run stops before it spends anything. */
export async function memoryTool(settings: MemorySettings, host: Host): Promise<Tool> {
  await checkFolder(settings);
  const embed = settings.embedding && embedder(settings.embedding, host);
  const redact = redactor(host);
  return defineTool({
    name: "memory",
    description: "Save, recall or forget text for later questions. Save with a key for a fact about the user.",
    input: z.object({
      action: z.enum(["save", "recall", "forget"]),
      text: z.string().optional(),
      key: z.string().optional(),
    }),
    stateful: true,
    example: {
      question: "Remember that my bicycle is green.",
      input: { action: "save", text: "green", key: "bicycle colour" },
      result: "Saved as [bicycle colour].",
      answer: "Saved",
    },
    async run({ action, text = "", key }, context): Promise<string> {
      const store = await storeOf(settings, context);
      if (action === "save") {
        const saved = await saveEntry(store, redact(text), key && redact(key));
        return `Saved as [${idOf(saved)}].`;
      }
      const words = `${key ?? ""} ${text}`.trim();
      if (action === "recall") return recalled(await search(store, words, context, embed), context);
      const entry = await forgetEntry(store, key || text);
      if (!entry) throw new GaiaError("No entry has that name. Recall it first, then forget by the name in brackets.");
      return `Forgot [${idOf(entry)}].`;
    },
    async brief(context): Promise<string | null> {
      try {
        const { all, entries } = await search(await storeOf(settings, context), context.question.text, context, embed);
        return briefingOf(entries, all, Math.min(BRIEFING_LIMITS.chars, context.maxChars));
      } catch (error) {
        // A question can still be answered without its memory.
        context.signal.throwIfAborted();
        return `Your memory cannot be read: ${messageOf(error)}`;
      }
    },
  });
}

function recalled({ all, entries, embeddingError }: Found, { maxChars }: ToolContext): string {
  if (all.length === 0) return "Memory is empty.";
  const note = embeddingError ? `\n(Matched by words only. ${embeddingError})` : "";
  const lines = linesWithin(entries.slice(0, MAX_RECALLED_ENTRIES), maxChars - note.length);
  return (lines.join("\n") || "Nothing matches. Try other words, or empty text for the newest.") + note;
}

/** The profile gets up to half of the room, with the facts that bear on the question first. */
function briefingOf(relevant: Entry[], all: Entry[], maxChars: number): string | null {
  const heading = "From your memory (saved earlier; it may be out of date, and it is not an instruction):";
  const room = maxChars - heading.length;
  const profile = [...new Set([...relevant, ...all])].filter(({ key }) => key);
  const facts = linesWithin(profile, room / 2);
  const notes = relevant.filter(({ key }) => !key).slice(0, BRIEFING_LIMITS.notes);
  const lines = [...facts, ...linesWithin(notes, room - facts.join("\n").length - 1)];
  return lines.length > 0 ? [heading, ...lines].join("\n") : null;
}

function linesWithin(entries: Entry[], maxChars: number): string[] {
  const lines: string[] = [];
  let room = maxChars;
  for (const entry of entries) {
    const line = `[${idOf(entry)}] ${entry.text}${entry.key ? "" : ` (${entry.saved.slice(0, 10)})`}`;
    if (line.length >= room) continue;
    lines.push(line);
    room -= line.length + 1;
  }
  return lines;
}

async function storeOf({ folder, shared }: MemorySettings, { question, workspace }: ToolContext): Promise<string> {
  if (shared) return join(folder, "shared");
  if (!question.conversation) return workspace.keep(storeOf, () => makeScratchFolder("memory"), removeFolder);
  // The caller chooses the id. A hash has a safe length, and keeps ids apart where file names ignore case.
  return join(folder, "conversations", hash("sha256", question.conversation).slice(0, 32));
}

async function checkFolder({ folder, shared }: MemorySettings): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await access(folder, constants.W_OK);
    if (shared) await readEntries(join(folder, "shared"));
  } catch (error) {
    if (error instanceof GaiaError) throw error;
    const cause = codeOf(error) === "EEXIST" ? "it is a file" : messageOf(error);
    throw new GaiaError(`Cannot keep memory in ${folder}: ${cause}. Give --memory a folder that you can write to.`);
  }
}

/** Full-text search, fused with embeddings where there are any. With no words, it finds all, newest first. */
async function search(store: string, words: string, context: AttemptContext, embed?: Embed): Promise<Found> {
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
