import { GaiaError } from "../core/contract/errors.js";

export const megabyte = 1024 * 1024;

/** docs/files.md states each of these. */
export const limits = {
  fileBytes: 100 * megabyte,
  unpackedBytes: 500 * megabyte,
  archiveMembers: 10_000,
  sheetCells: 5_000_000,
  parquetCells: 1_000_000,
  imagePixels: 100_000_000,
  audioSeconds: 2 * 60 * 60,
  scannedPages: 20,
  contactSheetPages: 120,
  videoFrames: 8,
};

/** How a parsing process, ffmpeg or tesseract is run. */
export interface ProcessOptions {
  seconds: number;
  megabytes: number;
  /** All the variables that the process sees, so never a key. */
  variables: Record<string, string>;
  /** Ends the message of a file that is over each limit, such as the name of the setting that raises it. */
  advice: { seconds: string; megabytes: string };
}

export function checkFileSize(name: string, bytes: number): void {
  if (bytes <= limits.fileBytes) return;
  throw new GaiaError(`${name} is ${sizeText(bytes)}, over the limit of ${sizeText(limits.fileBytes)} for one file.`);
}

export function checkPixels(name: string, width: number, height: number): void {
  if (width * height <= limits.imagePixels) return;
  throw new GaiaError(`${name} has ${width}×${height} pixels, over the limit of ${limits.imagePixels / 1e6} million.`);
}

export function sizeText(bytes: number): string {
  if (bytes < 10_000) return `${bytes} bytes`;
  return bytes < 2 * megabyte ? `${Math.ceil(bytes / 1024)} KB` : `${Math.ceil(bytes / megabyte)} MB`;
}
