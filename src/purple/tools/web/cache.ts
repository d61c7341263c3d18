import { hash, randomUUID } from "node:crypto";
import { link, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { codeOf, GaiaError, messageOf, UsageError } from "../../../core/contract/errors.js";
import type { ToolContext } from "../../../core/contract/tool.js";
import type { WebSettings } from "../../../core/settings/web.js";
import { strictJson } from "../../../core/text/json.js";
import { LeakWithheld } from "../guards/leak-guard.js";

const FORMAT_VERSION = 1;
const MANIFEST_NAME = "web-cache.json";

export type Kept<Meta> = Meta & { bytes: Uint8Array };

type CacheContext = Pick<ToolContext, "emit" | "signal">;

interface CacheRequest<Meta> {
  /** Names the request in full, in words fit for the trace. */
  key: string;
  schema: z.ZodType<Meta>;
  /** The only place where a request may touch the network. Under replay it is never called. */
  load(): Promise<Kept<Meta>>;
}

export interface WebCache {
  mode: "off" | "record" | "replay";
  through<Meta>(request: CacheRequest<Meta>, context: CacheContext): Promise<Kept<Meta>>;
}

const headerSchema = z.object({ format_version: z.literal(FORMAT_VERSION), sha256: z.string(), meta: z.unknown() });
const failureSchema = z.object({ message: z.string(), note: z.enum(["leak", "search_blocked"]).optional() });

/** No provider could serve a search. It is here so that a replay can say the same. */
export class SearchBlocked extends GaiaError {
  override name = "SearchBlocked";
}

export async function openWebCache(settings: WebSettings["cache"]): Promise<WebCache> {
  if (!settings) return { mode: "off", through: (request) => request.load() };
  const { folder, replay } = settings;
  await prepare(folder, replay);
  return {
    mode: replay ? "replay" : "record",
    async through(request, context) {
      const name = hash("sha256", request.key);
      const path = join(folder, "entries", name.slice(0, 2), name);
      const kept = await readEntry(path, request.schema);
      // A failure is tried again by any run that may, and repeated by one that may not.
      const failure = !kept && replay ? await readEntry(`${path}.failed`, failureSchema) : undefined;
      context.emit({ type: "note", kind: kept || failure ? "cache_hit" : "cache_miss", text: request.key });
      if (kept) return kept;
      if (failure?.note === "leak")
        context.emit({ type: "note", kind: "leak", text: `Withheld ${request.key}, as in the recorded run.` });
      if (failure) throw new (failure.note === "search_blocked" ? SearchBlocked : GaiaError)(failure.message);
      if (replay) throw new GaiaError("This run replays a stored web, which lacks that. Try another query or page.");
      return record(path, request, context);
    },
  };
}

async function record<Meta>(path: string, request: CacheRequest<Meta>, context: CacheContext): Promise<Kept<Meta>> {
  const { key, schema, load } = request;
  const warn = (error: unknown): undefined => {
    context.emit({ type: "note", kind: "info", text: `The web cache could not keep ${key}: ${messageOf(error)}` });
  };
  const fresh = await load().catch(async (error: unknown) => {
    const note = error instanceof LeakWithheld ? "leak" : error instanceof SearchBlocked ? "search_blocked" : undefined;
    const failure = { message: messageOf(error), note, bytes: new Uint8Array() };
    if (!context.signal.aborted) await publish(`${path}.failed`, entryBytes(key, failure), rename).catch(warn);
    throw error;
  });
  // The first writer wins, so tasks that ask at the same moment all see what a replay will see.
  const entry = entryBytes(key, fresh);
  const first = await publish(path, entry, link).then(
    () => fresh,
    () => readEntry(path, schema),
  );
  // A damaged entry was in the way, or the file system has no hard links.
  if (!first) await publish(path, entry, rename).catch(warn);
  return first ?? fresh;
}

function entryBytes(key: string, { bytes, ...meta }: Kept<unknown>): Buffer {
  const stored_at = new Date().toISOString();
  const header = { format_version: FORMAT_VERSION, key, stored_at, sha256: hash("sha256", bytes), meta };
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), bytes]);
}

/** An entry that is absent, cut short or damaged reads as nothing. */
async function readEntry<Meta>(path: string, schema: z.ZodType<Meta>): Promise<Kept<Meta> | undefined> {
  const file = await readFile(path).catch(() => Buffer.alloc(0));
  const end = file.indexOf("\n");
  const header = headerSchema.safeParse(versionedJson(file.toString("utf8", 0, Math.max(end, 0)), path)).data;
  const bytes = file.subarray(end + 1);
  const meta = schema.safeParse(header?.meta);
  return meta.success && header?.sha256 === hash("sha256", bytes) ? { ...meta.data, bytes } : undefined;
}

function versionedJson(text: string, path: string): unknown {
  const value = strictJson(text.trim());
  const version = z.object({ format_version: z.number() }).safeParse(value).data?.format_version ?? FORMAT_VERSION;
  if (version <= FORMAT_VERSION) return value;
  throw new UsageError(
    `${path} is in web cache format ${version}, newer than this gaia reads. Upgrade gaia-agentbeats.`,
  );
}

/** A reader sees the whole file or none of it. */
async function publish(path: string, content: Buffer | string, place: typeof rename): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(draft, content);
    await place(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

async function prepare(folder: string, replay: boolean): Promise<void> {
  const path = join(folder, MANIFEST_NAME);
  const manifest = await readFile(path, "utf8").catch(() => undefined);
  if (manifest !== undefined) return void versionedJson(manifest, path);
  if (replay) throw new UsageError(`${folder} holds no web cache. Fill it first with a run that has no --web-replay.`);
  try {
    // Queries quote gated questions.
    await publish(join(folder, "entries", ".gitignore"), "*\n", rename);
    await publish(path, `${JSON.stringify({ format_version: FORMAT_VERSION })}\n`, rename);
  } catch (error) {
    throw new GaiaError(
      `Cannot keep a web cache in ${folder} (${codeOf(error)}). Name a folder that you can write to.`,
    );
  }
}
