import { setImmediate as yieldToOthers } from "node:timers/promises";
import { constants, gunzipSync } from "node:zlib";
import { GaiaError } from "../../../core/contract/errors.js";
import { lazy } from "../../../core/process/waiting.js";
import { decodeText } from "../../../core/text/decode.js";
import { asBuffer } from "../../../documents/source.js";

const MAX_UNPACKED_BYTES = 200 << 20;
const MAX_NESTING = 3;
const SLICE_CHARS = 1 << 20;
/** Longer than any id or telling run of a question, so that none is lost between two slices. */
const OVERLAP_CHARS = 1 << 13;

/** Gives `judge` a long text in slices, and lets other tasks run between them. */
export async function judgeText(text: string, judge: (text: string) => void): Promise<void> {
  for (let start = 0; start === 0 || start < text.length; start += SLICE_CHARS) {
    judge(text.slice(start, start + SLICE_CHARS + OVERLAP_CHARS));
    await yieldToOthers();
  }
}

/**
 * Gives `judge` all the text that Python could get from a file, which is more than a reader shows: every row, and what
 * is packed in zip (so Office files too), gzip and parquet.
 */
export async function judgeFile(
  bytes: Uint8Array,
  judge: (text: string) => void,
  signal: AbortSignal,
  budget = { bytes: MAX_UNPACKED_BYTES },
  depth = 0,
): Promise<void> {
  const head = asBuffer(bytes).toString("latin1", 0, 12);
  if (/^(%PDF-|\x89PNG|\xff\xd8\xff|GIF8|RIFF|OggS|ID3|fLaC|.{4}ftyp)/s.test(head)) return;
  const members = await unpack(bytes, budget.bytes, signal).catch((error: unknown) => {
    signal.throwIfAborted();
    if (error instanceof RangeError) throw tooPacked();
    // A file that the reader could not get through in time might still open in Python.
    if (error instanceof GaiaError && error.message.includes("more than the limit")) throw error;
  });
  if (!members) return judgeText(decodeText(bytes), judge);
  budget.bytes -= members.reduce((sum, member) => sum + member.length, 0);
  if (budget.bytes <= 0 || depth > MAX_NESTING) throw tooPacked();
  for (const member of members) await judgeFile(member, judge, signal, budget, depth + 1);
}

function tooPacked(): GaiaError {
  return new GaiaError(`The file unpacks to more than the limit of ${MAX_UNPACKED_BYTES >> 20} MB, or nests too deep.`);
}

async function unpack(bytes: Uint8Array, limit: number, signal: AbortSignal): Promise<Uint8Array[] | undefined> {
  const head = asBuffer(bytes).toString("latin1", 0, 4);
  if (head.startsWith("\x1f\x8b")) {
    return [gunzipSync(bytes, { maxOutputLength: limit, finishFlush: constants.Z_SYNC_FLUSH })];
  }
  if (head.startsWith("PK\x03\x04")) {
    return (await import("../../../documents/archives/zip.js")).unzipAll(asBuffer(bytes), limit);
  }
  if (!head.startsWith("PAR1")) return undefined;
  const text = await (await parquetPool())("parquetText", [{ name: "the download", bytes }, limit], signal);
  if (text === undefined) throw new RangeError("Too large.");
  return [Buffer.from(text)];
}

/** A damaged Parquet file can hang its library, so it is read in a process that can be stopped. */
const parquetPool = lazy(async () => (await import("../../../documents/parser/pool.js")).openPlainPool(60, 2048));

/** The site chooses the name, so only harmless characters of its last part are kept. */
export async function downloadName({ name, mediaType }: { name: string; mediaType: string }): Promise<string> {
  const last = name.split(/[/\\]/).pop() ?? "";
  const safe = last.replace(/[^\p{L}\p{N}._-]+/gu, "_").replace(/^[._-]+/, "") || "download";
  const short = [...safe].slice(-60).join("");
  // The ending of `2301.00001` or `get.php` says nothing of what the file is.
  if (/\.(?!php|aspx?|jsp|cgi)[a-z][a-z\d]{0,7}$/i.test(short)) return short;
  return `${short}.${(await import("mime-types")).extension(mediaType) || "bin"}`;
}
