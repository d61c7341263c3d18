import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

const byteOrderMarks: [string, string][] = [
  ["efbbbf", "utf-8"],
  ["fffe0000", "utf-32le"],
  ["0000feff", "utf-32be"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
];

/**
 * Text as people save it. A byte order mark decides first, then the charset that a server `declared`, then valid
 * UTF-8, then a guess. Node's own decoder gets windows-1252 wrong on Node 20, hence iconv-lite.
 */
export function decodeText(bytes: Uint8Array, declared?: string): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const head = buffer.toString("hex", 0, 4);
  const stated = byteOrderMarks.find(([mark]) => head.startsWith(mark))?.[1] ?? declared ?? unmarkedUtf16(buffer);
  if ((stated === undefined || /^utf-?8$/i.test(stated)) && isUtf8(buffer)) return new TextDecoder().decode(buffer);

  const iconv: typeof import("iconv-lite") = require("iconv-lite");
  const usable = (name: string | undefined): string | undefined =>
    name && iconv.encodingExists(name) ? name.replace(/^(iso-8859-1|latin1|us-ascii)$/i, "windows-1252") : undefined;
  return iconv.decode(buffer, usable(stated) ?? (isUtf8(buffer) ? "utf-8" : usable(guess(buffer))) ?? "windows-1252");
}

function unmarkedUtf16(buffer: Buffer): string | undefined {
  const head = buffer.subarray(0, 512);
  if (head.length < 4 || !head.includes(0)) return undefined;
  const zeros = (parity: number): number => head.filter((byte, at) => byte === 0 && at % 2 === parity).length;
  const [even, odd] = [zeros(0), zeros(1)];
  if (even === 0 && odd > head.length / 4) return "utf-16le";
  if (odd === 0 && even > head.length / 4) return "utf-16be";
  return undefined;
}

const multibyte = ["Shift_JIS", "EUC-KR", "GB18030", "Big5", "EUC-JP"];

/** A few accents among ASCII are too little for a statistical guess, and are nearly always windows-1252. */
function guess(buffer: Buffer): string | undefined {
  const chardet: typeof import("chardet") = require("chardet");
  const sample = buffer.subarray(0, 1 << 16);
  const matches = chardet.analyse(sample);
  const [best] = matches;
  const western = matches.find((match) => /^(ISO-8859-1|windows-1252)$/.test(match.name))?.confidence ?? 0;
  if (!/[\x80-\xff]{3}/.test(sample.toString("latin1"))) {
    return best && best.confidence >= Math.max(western + 15, 30) ? best.name : undefined;
  }
  const candidates =
    best && best.confidence < 50 ? multibyte.filter((name) => matches.some((match) => match.name === name)) : [];
  return candidates.find((name) => readsAs(sample, name)) ?? best?.name;
}

/** chardet gives a short East Asian text no more confidence than noise, but in its own encoding it uses only common characters. */
function readsAs(sample: Buffer, encoding: string): boolean {
  const iconv: typeof import("iconv-lite") = require("iconv-lite");
  const text = iconv.decode(sample, encoding);
  const script =
    encoding === "EUC-KR" ? /^[\0-\x7f\p{sc=Hangul}]*$/u : /^[\0-\x7f\u3000-\u30ff\u4e00-\u9fff\uff01-\uff5e]*$/u;
  return script.test(text);
}
