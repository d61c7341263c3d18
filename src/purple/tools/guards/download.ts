import { setImmediate as yieldToOthers } from "node:timers/promises";
import { constants, gunzipSync } from "node:zlib";
import { GaiaError } from "../../../core/contract/errors.js";
import { decodeText } from "../../../core/text/decode.js";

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
  budget = { bytes: MAX_UNPACKED_BYTES },
  depth = 0,
): Promise<void> {
  const head = Buffer.from(bytes.subarray(0, 12)).toString("latin1");
  if (/^(%PDF-|\x89PNG|\xff\xd8\xff|GIF8|RIFF|OggS|ID3|fLaC|.{4}ftyp)/s.test(head)) return;
  const members = await unpack(bytes, head, budget.bytes).catch((error: unknown) => {
    if (error instanceof RangeError) throw tooPacked();
  });
  if (!members) return judgeText(decodeText(bytes), judge);
  budget.bytes -= members.reduce((sum, member) => sum + member.length, 0);
  if (budget.bytes <= 0 || depth > MAX_NESTING) throw tooPacked();
  for (const member of members) await judgeFile(member, judge, budget, depth + 1);
}

function tooPacked(): GaiaError {
  return new GaiaError(`The file unpacks to more than the limit of ${MAX_UNPACKED_BYTES >> 20} MB, or nests too deep.`);
}

/** Throws a `RangeError` past `limit` bytes, as zlib does. */
async function unpack(bytes: Uint8Array, head: string, limit: number): Promise<Uint8Array[] | undefined> {
  if (head.startsWith("\x1f\x8b")) {
    return [gunzipSync(bytes, { maxOutputLength: limit, finishFlush: constants.Z_SYNC_FLUSH })];
  }
  if (head.startsWith("PK\x03\x04")) {
    return (await import("../../../documents/archives/zip.js")).unzipAll(bytes, limit);
  }
  if (!head.startsWith("PAR1")) return undefined;
  const { parquetMetadata, parquetReadObjects } = await import("hyparquet");
  const { compressors } = await import("hyparquet-compressors");
  const file = new Uint8Array(bytes).buffer;
  const size = parquetMetadata(file).row_groups.reduce((sum, group) => sum + Number(group.total_byte_size), 0);
  if (size > limit) throw new RangeError("Too large.");
  const rows = await parquetReadObjects({ file, compressors });
  return [Buffer.from(JSON.stringify(rows, (_, value: unknown) => (typeof value === "bigint" ? 0 : value)))];
}

/** The site chooses the name, so only harmless characters of its last part are kept. */
export async function downloadName({ name, mediaType }: { name: string; mediaType: string }): Promise<string> {
  const last = name.split(/[/\\]/).pop() ?? "";
  const safe = last.replace(/[^\p{L}\p{N}._-]+/gu, "_").replace(/^[._-]+/, "") || "download";
  const short = [...safe].slice(-60).join("");
  // The ending of `2301.00001` or `get.php` says nothing of what the file is.
  if (/\.(?!php|aspx?|jsp|cgi)[a-z][a-z\d]{0,7}$/i.test(short)) return short;
  return `${short}.${(await import("mime-types")).extension(mediaType) || "bin"}`;
}
