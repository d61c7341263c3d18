import { isUtf8 } from "node:buffer";
import { decode } from "../core/text/decode.js";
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

const SAMPLE_BYTES = 4096;
const SAMPLES = 8;
const BYTE_ORDER_MARK = /^(\xff\xfe|\xfe\xff)/;

/** Formats of research data that file-type does not know. Several begin with plain text. */
const DATA_FORMATS: [RegExp, string][] = [
  [/^\x93NUMPY/, "a NumPy array (npy)"],
  [/^\x89HDF/, "an HDF5 file"],
  [/^CDF[^\t-~]/, "a NetCDF file"],
  [/^SIMPLE {2}= +T/, "a FITS file"],
  [/^MATLAB \d\.\d MAT-file/, "a MATLAB file (mat)"],
  [/^<stata_dta>/, "a Stata file (dta)"],
  [/^HEADER RECORD\*{7}LIB/, "a SAS transport file (xpt)"],
  [/^(RD[AX][23]\n)?X\n\0\0\0/, "an R data file"],
  [/^\x80[^\t-\xff].*\.$|^\x80[^\t-\xff]\x95/s, "a Python pickle"],
  [/^P[456]\s+(#.*\n)*\d+\s+\d+\s/, "a Netpbm image"],
  [/^ply\r?\nformat binary/, "a binary PLY model"],
];

/** By content first, and by name or declared type among the kinds of text. */
export async function detect(source: Source): Promise<Detected> {
  const bytes = asBuffer(source.bytes);
  const start = bytes.toString("latin1", 0, HEAD_BYTES);
  const named = extensionOf(source.name);
  if (start.startsWith("PK\x03\x04") || start.startsWith("PK\x05\x06")) return { format: "zip", extension: "zip" };
  const signed =
    named === "pdf" && start.includes("%PDF-") ? "pdf" : SIGNATURES.find(([signature]) => signature.test(start))?.[1];
  if (signed) return { format: signed, extension: signed };
  const description = DATA_FORMATS.find(([signature]) => signature.test(start))?.[1];
  if (description) return { format: "unknown", extension: "", description };

  const text = { format: kindOfText(source, start), extension: named };
  // The signatures of some binary formats are also the first letters of words.
  if (BYTE_ORDER_MARK.test(start) ? isWideText(bytes) : countControls(start.slice(0, 32)) === 0 && isNarrowText(bytes))
    return text;
  const { fileTypeFromBuffer } = await import("file-type");
  // All of it: a TIFF's directory may be at its end, and an MP3 may start with a large cover picture.
  const found = await fileTypeFromBuffer(bytes).catch(() => undefined);
  if (found) {
    const { ext, mime } = found;
    const format = binaryFormat(ext, mime, named);
    return { format, extension: ext, description: `a file of the type ${ext} (${mime})` };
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

/** Sampled from start to end, since many binary formats begin with a header of text. */
function isNarrowText(bytes: Buffer): boolean {
  const step = Math.max((bytes.length - SAMPLE_BYTES) / (SAMPLES - 1), SAMPLE_BYTES / 2);
  for (let start = 0; start < bytes.length; start += Math.ceil(step)) {
    const sample = bytes.subarray(start, start + SAMPLE_BYTES);
    // A log that was cut off is often padded with zeros.
    const text = sample.toString("latin1").replace(start === 0 ? /(?<=\n)\0+$/ : /\0{16,}/g, "");
    if (countControls(text) > Math.max(isUtf8(sample) || start > 0 ? 1 : 0, sample.length / 100)) return false;
  }
  return !BYTE_ORDER_MARK.test(bytes.toString("latin1", 0, 4));
}

/** UTF-16, by its byte order mark or as `stated`. */
function isWideText(bytes: Buffer, stated = ""): boolean {
  if (!BYTE_ORDER_MARK.test(bytes.toString("latin1", 0, 2)) && !/^utf-?(16|32)/i.test(stated)) return false;
  const { text } = decode(bytes.subarray(0, SAMPLE_BYTES), stated);
  const strange = countControls(text) + (text.match(/[\ufffd\p{Co}\p{Cn}\p{Cs}]/gu)?.length ?? 0);
  return strange <= Math.max(1, text.length / 100);
}

/** Besides white space, the escapes of coloured logs, and the mark that ends a DOS file. */
function countControls(text: string): number {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is counted
  return text.match(/[\x00-\x08\x0e-\x19\x1c-\x1f]/g)?.length ?? 0;
}
