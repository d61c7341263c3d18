import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";

// Both libraries load on first use, since nearly all text is UTF-8. Node 20's own decoder gets windows-1252 wrong.
const require = createRequire(import.meta.url);
const iconv = (): typeof import("iconv-lite") => require("iconv-lite");
const detector = (): typeof import("jschardet") => require("jschardet");

export interface Decoded {
  text: string;
  /** The encoding, if nothing stated it and the bytes are not plain UTF-8. */
  guessed?: string;
}

const BYTE_ORDER_MARKS: [string, string][] = [
  ["efbbbf", "utf-8"],
  ["fffe0000", "utf-32le"],
  ["0000feff", "utf-32be"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
];

/** Left to itself, the detector prefers DOS and mainframe code pages for short texts. */
const CANDIDATES = `utf-8 utf-16-le utf-16-be utf-32-le utf-32-be windows-1250 windows-1251 windows-1252 windows-1253
  windows-1254 windows-1255 windows-1256 windows-1257 iso-8859-2 iso-8859-5 iso-8859-6 iso-8859-7 koi8-r cp874 cp932
  euc-jis-2004 gb18030 big5hkscs cp949`.split(/\s+/);
const DEFAULT_ENCODING = "windows-1252";
/** A smaller lead over the default is noise: it would turn the £ of a price list into Ł. */
const MIN_LEAD = 0.015;

/** Text as people save it. A byte order mark decides first, then a `declared` encoding, then valid UTF-8, then a guess. */
export function decode(bytes: Uint8Array, declared?: string): Decoded {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const head = buffer.toString("hex", 0, 4);
  const marked = BYTE_ORDER_MARKS.find(([mark]) => head.startsWith(mark))?.[1];
  const stated = marked ?? (declared && isKnownEncoding(declared) ? declared : undefined);
  if (stated) return { text: decodeAs(buffer, stated) };
  // UTF-16 without a mark can be valid UTF-8, but is full of zeros.
  const hasZeros = buffer.subarray(0, 512).includes(0);
  if (!hasZeros && isUtf8(buffer)) return { text: buffer.toString() };
  const guessed = guess(hasZeros ? buffer : nonAsciiLines(buffer)) ?? (isUtf8(buffer) ? "utf-8" : DEFAULT_ENCODING);
  return { text: decodeAs(buffer, guessed), guessed };
}

export function decodeText(bytes: Uint8Array, declared?: string): string {
  return decode(bytes, declared).text;
}

export function isKnownEncoding(name: string): boolean {
  return isUtf8Name(name) || iconv().encodingExists(name);
}

function isUtf8Name(name: string): boolean {
  return /^utf[-_]?8([-_]sig)?$/i.test(name);
}

function decodeAs(buffer: Buffer, encoding: string): string {
  if (isUtf8Name(encoding)) return new TextDecoder().decode(buffer);
  // As in browsers, these names mean their superset.
  return iconv().decode(buffer, encoding.replace(/^(iso-8859-1|latin-?1|(us-)?ascii)$/i, DEFAULT_ENCODING));
}

function guess(sample: Buffer): string | undefined {
  // ISO-8859-2 has ą where the Windows encodings have ±. Real text in it also has letters from 0xC0 up.
  const hasLetters = sample.some((byte) => byte >= 0xc0);
  const detectEncodings = CANDIDATES.filter((name) => hasLetters || name !== "iso-8859-2");
  const ranked = detector().detectAll(sample, { detectEncodings, minimumThreshold: 0 });
  const [best] = ranked;
  const usual = ranked.find(({ encoding }) => encoding?.toLowerCase() === DEFAULT_ENCODING);
  return usual && best && best.confidence - usual.confidence < MIN_LEAD ? undefined : best?.encoding?.toLowerCase();
}

/** With the first line. The other lines read alike in every candidate, and would drown the evidence. */
function nonAsciiLines(buffer: Buffer): Buffer {
  const lines = buffer.toString("latin1").split("\n");
  return Buffer.from(lines.filter((line, index) => index === 0 || /[\x80-\xff]/.test(line)).join("\n"), "latin1");
}
