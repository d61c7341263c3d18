/** A store's embeddings. They are a cache: the file can be deleted, and what is missing is made at the next search. */
import { createHash, randomUUID } from "node:crypto";
import { join } from "node:path";
import { chunk } from "es-toolkit";
import { z } from "zod";
import type { Embed } from "../../../core/model/embeddings.js";
import { appendToLog, eraseFromLog, readLog } from "./log.js";

/** Vectors compare only within one `space`, which is one model. `vector` is signed bytes in base64. */
const recordSchema = z.object({ space: z.string(), of: z.string(), vector: z.string() });
type VectorRecord = z.infer<typeof recordSchema>;

/** A model is recognised by its vector for this text, since a server can swap models and keep the name. */
const FINGERPRINT_TEXT = "The harbour ferry leaves at nine, whatever the weather.";
const BATCH_SIZE = 32;
const MAX_NEW_PER_SEARCH = 256;

/** The cosine between the query and each text. A text that still waits for its vector has none. */
export async function similarities(
  store: string,
  query: string,
  texts: string[],
  embed: (texts: string[]) => ReturnType<Embed>,
): Promise<(number | undefined)[]> {
  const [asked = "", mark = ""] = (await embed([query, FINGERPRINT_TEXT])).map(pack);
  const records = (await readLog(fileOf(store), recordSchema)).map(({ record }) => record);
  const space = await spaceOf(store, records, mark);
  const vectors = new Map(records.filter((record) => record.space === space).map(({ of, vector }) => [of, vector]));
  const missing = texts.filter((text) => !vectors.has(hash(text))).slice(0, MAX_NEW_PER_SEARCH);
  for (const batch of chunk(missing, BATCH_SIZE)) {
    const made = (await embed(batch)).map((vector, i) => ({ space, of: hash(batch[i] ?? ""), vector: pack(vector) }));
    await appendToLog(fileOf(store), made);
    for (const { of, vector } of made) vectors.set(of, vector);
  }
  const target = unpack(asked);
  return texts.map((text) => {
    const vector = vectors.get(hash(text));
    return vector === undefined ? undefined : cosine(target, unpack(vector));
  });
}

export async function eraseVectors(store: string, texts: string[]): Promise<void> {
  const hashes = texts.map(hash);
  const lines = (await readLog(fileOf(store), recordSchema)).filter(({ record }) => hashes.includes(record.of));
  await eraseFromLog(fileOf(store), lines);
}

async function spaceOf(store: string, records: VectorRecord[], mark: string): Promise<string> {
  const known = records.find(({ of, vector }) => of === "landmark" && cosine(unpack(vector), unpack(mark)) > 0.99);
  if (known) return known.space;
  const space = randomUUID().slice(0, 8);
  await appendToLog(fileOf(store), [{ space, of: "landmark", vector: mark }]);
  return space;
}

function fileOf(store: string): string {
  return join(store, "vectors.jsonl");
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

function pack(vector: number[]): string {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  return Buffer.from(Int8Array.from(vector, (value) => Math.round((value / largest) * 127)).buffer).toString("base64");
}

function unpack(vector: string): Int8Array {
  return new Int8Array(Buffer.from(vector, "base64"));
}

function cosine(a: Int8Array, b: Int8Array): number {
  if (a.length !== b.length) return 0;
  let [ab, aa, bb] = [0, 0, 0];
  for (let at = 0; at < a.length; at++) {
    const x = a[at] ?? 0;
    const y = b[at] ?? 0;
    ab += x * y;
    aa += x * x;
    bb += y * y;
  }
  return ab / (Math.sqrt(aa * bb) || 1);
}
