import { countControls, dataFormatOf, hasByteOrderMark, isNarrowText, isWideText } from "./formats/binary.js";
import { asBuffer, extensionOf, type Source } from "./source.js";

/** `zip` and `compound` are containers: Office files of today and of 1997 are told apart by what they hold. */
export type Format =
  | "text"
  | "csv"
  | "html"
  | "email"
  | "rtf"
  | "pdf"
  | "zip"
  | "compound"
  | "gzip"
  | "tar"
  | "parquet"
  | "image"
  | "audio"
  | "video"
  | "unknown";

export interface Detected {
  format: Format;
  /** The usual extension of what the content is, where that is known. */
  extension: string;
  /** Such as "a NumPy array (npy)", for a format that is known but not read. */
  description?: string;
}

const HEAD_BYTES = 4100;
const SIGNATURES: [RegExp, Format][] = [
  [/^%PDF-/, "pdf"],
  [/^\s*\{\\rtf/, "rtf"],
  [/^.{257}ustar[\0 ]/s, "tar"],
];
const FORMATS: Record<string, Format> = {
  pdf: "pdf",
  cfb: "compound",
  gz: "gzip",
  "tar.gz": "gzip",
  tar: "tar",
  parquet: "parquet",
};
const IMAGE_EXTENSIONS = /^(a?png|jpg|webp|gif|bmp|avif|ico|tif)$/;

/** By content first, and by name or declared type among the kinds of text. */
export async function detect(source: Source): Promise<Detected> {
  const bytes = asBuffer(source.bytes);
  const start = bytes.toString("latin1", 0, HEAD_BYTES);
  const named = extensionOf(source.name);
  if (start.startsWith("PK\x03\x04") || start.startsWith("PK\x05\x06")) return { format: "zip", extension: "zip" };
  const signed =
    named === "pdf" && start.includes("%PDF-") ? "pdf" : SIGNATURES.find(([signature]) => signature.test(start))?.[1];
  if (signed) return { format: signed, extension: signed };
  const description = dataFormatOf(start);
  if (description) return { format: "unknown", extension: "", description };

  const text = { format: kindOfText(source, start), extension: named };
  // The signatures of some binary formats are also the first letters of words.
  if (hasByteOrderMark(start) ? isWideText(bytes) : countControls(start.slice(0, 32)) === 0 && isNarrowText(bytes))
    return text;
  const { fileTypeFromBuffer } = await import("file-type");
  // All of it: a TIFF's directory may be at its end, and an MP3 may start with a large cover picture.
  const found = await fileTypeFromBuffer(bytes).catch(() => undefined);
  if (found) {
    const { ext, mime } = found;
    return {
      format: binaryFormat(ext, mime, named),
      extension: ext,
      description: `a file of the type ${ext} (${mime})`,
    };
  }
  const isText = isNarrowText(bytes) || isWideText(bytes, source.encoding ?? source.charset);
  return isText ? text : { format: "unknown", extension: "" };
}

function binaryFormat(extension: string, mediaType: string, named: string): Format {
  if (IMAGE_EXTENSIONS.test(extension)) return "image";
  if (mediaType.startsWith("audio/") || (extension === "mp4" && named === "m4a")) return "audio";
  if (mediaType.startsWith("video/")) return "video";
  return FORMATS[extension] ?? "unknown";
}

function kindOfText({ name, mediaType = "" }: Source, start: string): Format {
  const named = extensionOf(name);
  if (/html/i.test(mediaType) || /^x?html?$/.test(named)) return "html";
  const isSource = /^(txt|md|xml|php|vue|jsx|tsx)$/.test(named);
  if (!isSource && /^(\xef\xbb\xbf)?\s*<(!doctype html|html|table)\b/i.test(start)) return "html";
  if (/^(eml|mht(ml)?)$/.test(named) || /rfc822/i.test(mediaType) || (!isSource && looksLikeEmail(start)))
    return "email";
  // Many programs export delimited text under the name .xls.
  return /^(csv|tsv|tab|xls)$/.test(named) || /csv|tab-separated/i.test(mediaType) ? "csv" : "text";
}

/** A mailbox of many messages starts with "From " and no colon, and stays text. */
function looksLikeEmail(start: string): boolean {
  const [headers = ""] = start.split(/\r?\n\r?\n/, 1);
  return /^[\w-]+: /.test(headers) && /^MIME-Version: /im.test(headers) && /^(From|Content-Type): /im.test(headers);
}
