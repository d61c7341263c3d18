import { hash } from "node:crypto";
import { join } from "node:path";
import { uniqBy } from "es-toolkit";
import { z } from "zod";
import { GaiaError } from "../../../core/contract/errors.js";
import { appendToLog, eraseFromLog, readLog } from "./log.js";
import { eraseVectors } from "./vectors.js";

const limits = { entries: 5000, textChars: 1000, keyChars: 60 };

const entrySchema = z.object({
  /** A profile fact has one, and a note has none. */
  key: z.string().optional(),
  text: z.string(),
  saved: z.string(),
});
export type Entry = z.infer<typeof entrySchema>;

/** What the model calls an entry: a fact's key, or a hash of a note, so that saving a note twice keeps one. */
export function idOf({ key, text }: Pick<Entry, "key" | "text">): string {
  return key ?? hash("sha256", text).slice(0, 10);
}

export function searchTextOf({ key, text }: Entry): string {
  return key ? `${key}: ${text}` : text;
}

/** Newest first. Of two lines with one id, the later counts. */
export async function readEntries(store: string): Promise<Entry[]> {
  const entries = (await readLog(fileOf(store), entrySchema)).map(({ record }) => record);
  return uniqBy(entries.toReversed(), (entry) => idOf(entry));
}

export async function saveEntry(store: string, text: string, key = ""): Promise<Entry> {
  const entry = { key: keyOf(key) || undefined, text: flatten(text), saved: new Date().toISOString() };
  if (entry.text === "") throw new GaiaError("Give the text to save.");
  if (entry.text.length > limits.textChars)
    throw new GaiaError(`Too long. Save at most ${limits.textChars} characters.`);
  if ((entry.key?.length ?? 0) > limits.keyChars) throw new GaiaError("The key is too long. Use a word or two.");
  const id = idOf(entry);
  const known = await readEntries(store);
  if (known.length >= limits.entries && !known.some((other) => idOf(other) === id)) {
    throw new GaiaError(`Memory is full at ${limits.entries} entries. Forget some first.`);
  }
  await appendToLog(fileOf(store), [entry]);
  await erase(store, id, { keepLatest: true });
  return entry;
}

export async function forgetEntry(store: string, name: string): Promise<Entry | undefined> {
  const entries = await readEntries(store);
  const id = keyOf(/^\s*\[([^\]]+)\]/.exec(name)?.[1] ?? name);
  const entry =
    entries.find((candidate) => idOf(candidate) === id) ??
    entries.find(({ text }) => text.toLowerCase() === flatten(name).toLowerCase());
  if (entry) await erase(store, idOf(entry), { keepLatest: false });
  return entry;
}

async function erase(store: string, id: string, { keepLatest }: { keepLatest: boolean }): Promise<void> {
  const lines = (await readLog(fileOf(store), entrySchema)).filter(({ record }) => idOf(record) === id);
  if (keepLatest) lines.pop();
  if (lines.length === 0) return;
  // Oldest first, so that a crash part way never brings an old value back.
  await eraseFromLog(fileOf(store), lines);
  const texts = lines.map(({ record }) => searchTextOf(record));
  await eraseVectors(store, texts);
}

function fileOf(store: string): string {
  return join(store, "entries.jsonl");
}

/** `Home_City` and `home city` are one key. */
function keyOf(text: string): string {
  return flatten(text.replace(/[_[\]-]/g, " ")).toLowerCase();
}

/** An entry is one line, so that its text cannot pose as other entries or as the question. */
function flatten(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .normalize("NFC")
    .toWellFormed();
}
