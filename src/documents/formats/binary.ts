import { isUtf8 } from "node:buffer";
import { decode } from "../../core/text/decode.js";

const SAMPLE_BYTES = 4096;
const SAMPLES = 8;
const BYTE_ORDER_MARK = /^(\xff\xfe|\xfe\xff)/;

/** Formats of research data that file-type does not know. Several begin with plain text. */
const SIGNATURES: [RegExp, string][] = [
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

export function dataFormatOf(start: string): string | undefined {
  return SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}

/** Sampled from start to end, since many binary formats begin with a header of text. */
export function isNarrowText(bytes: Buffer): boolean {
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
export function isWideText(bytes: Buffer, stated = ""): boolean {
  if (!hasByteOrderMark(bytes.toString("latin1", 0, 2)) && !/^utf-?(16|32)/i.test(stated)) return false;
  const { text } = decode(bytes.subarray(0, SAMPLE_BYTES), stated);
  const strange = countControls(text) + (text.match(/[\ufffd\p{Co}\p{Cn}\p{Cs}]/gu)?.length ?? 0);
  return strange <= Math.max(1, text.length / 100);
}

export function hasByteOrderMark(start: string): boolean {
  return BYTE_ORDER_MARK.test(start);
}

/** Besides white space, the escapes of coloured logs, and the mark that ends a DOS file. */
export function countControls(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < 9 || (code > 13 && code < 32 && code !== 26 && code !== 27)) count++;
  }
  return count;
}
