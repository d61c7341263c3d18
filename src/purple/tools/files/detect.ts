import { asBuffer, extensionOf, type Source } from "./source.js";

/** `zip` and `compound` are containers: Office files of today and of 1997 are told apart by what they hold. */
export type Format =
  "text" | "csv" | "html" | "pdf" | "zip" | "compound" | "gzip" | "image" | "audio" | "video" | "unknown";

export interface Detected {
  format: Format;
  /** The usual extension of what the content is, where that is known. */
  extension: string;
}

const containers: Record<string, Format> = { pdf: "pdf", cfb: "compound", gz: "gzip" };
const imageExtensions = /^(a?png|jpg|webp|gif|bmp|avif|ico)$/;

/** By content first, and by name or declared type among the kinds of text. Only the first bytes are looked at. */
export async function detect(source: Source): Promise<Detected> {
  const head = asBuffer(source.bytes).subarray(0, 4100);
  const start = head.toString("latin1");
  const named = extensionOf(source.name);
  if (start.startsWith("%PDF-") || (named === "pdf" && start.includes("%PDF-")))
    return { format: "pdf", extension: "pdf" };
  if (start.startsWith("PK\x03\x04") || start.startsWith("PK\x05\x06")) return { format: "zip", extension: "zip" };
  const text = { format: kindOfText(source, start), extension: named };
  if (/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff|\0\0\xfe\xff)/.test(start)) return text;
  if (controls(head.subarray(0, 32)) === 0 && looksLikeText(head)) return text;

  const { fileTypeFromBuffer } = await import("file-type");
  const found = await fileTypeFromBuffer(head).catch(() => undefined);
  if (!found) return looksLikeText(head) ? text : { format: "unknown", extension: "" };
  return { format: binaryFormat(found.ext, found.mime, named), extension: found.ext };
}

function binaryFormat(extension: string, mediaType: string, named: string): Format {
  if (imageExtensions.test(extension)) return "image";
  if (mediaType.startsWith("audio/") || (extension === "mp4" && named === "m4a")) return "audio";
  if (mediaType.startsWith("video/")) return "video";
  return containers[extension] ?? "unknown";
}

function controls(bytes: Uint8Array): number {
  return bytes.filter((byte) => byte < 9 || (byte > 13 && byte < 32 && byte !== 27)).length;
}

/** UTF-16 without a byte order mark has a zero in every other byte. */
function looksLikeText(head: Buffer): boolean {
  const isWide = !head.includes("\0\0") && head.filter((byte) => byte === 0).length > head.length / 4;
  return controls(isWide ? head.filter((byte) => byte !== 0) : head) <= Math.max(1, head.length / 100);
}

function kindOfText({ name, mediaType = "" }: Source, start: string): Format {
  const named = extensionOf(name);
  if (/html/i.test(mediaType) || /^x?html?$/.test(named)) return "html";
  const isPage = /^(\xef\xbb\xbf)?\s*<(!doctype html|html|table)\b/i.test(start);
  if (isPage && !/^(txt|md|xml|php|vue|jsx|tsx)$/.test(named)) return "html";
  // Many programs export delimited text under the name .xls.
  return /^(csv|tsv|tab|xls)$/.test(named) || /csv|tab-separated/i.test(mediaType) ? "csv" : "text";
}
