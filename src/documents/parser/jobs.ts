import { documentToMarkdown } from "../index.js";
import type { Source } from "../source.js";

type Job<Args extends unknown[], Result> = (...args: Args) => Promise<Result>;

function lazy<Args extends unknown[], T>(load: () => Promise<(...args: Args) => T | Promise<T>>): Job<Args, T> {
  return async (...args) => (await load())(...args);
}

/** All that a parsing process does. Each job's first argument is the file that it is about. */
export const jobs = {
  parse: documentToMarkdown,
  member: lazy(async () => (await import("./members.js")).extractMember),
  workbookValues: lazy(async () => (await import("../sheets/values.js")).workbookValues),
  parquetColumns: lazy(async () => (await import("../formats/parquet.js")).parquetColumns),
  parquetRecords: lazy(async () => (await import("../formats/parquet.js")).parquetRecords),
  parquetText: lazy(async () => (await import("../formats/parquet.js")).parquetText),
  image: lazy(async () => (await import("../media/image.js")).fitImage),
  tiffPage: lazy(async () => (await import("../formats/tiff.js")).tiffPage),
  pdfInfo: lazy(async () => (await import("../pdf/pdf.js")).pdfInfo),
  pdfBookmarks: lazy(async () => (await import("../pdf/pdf.js")).pdfBookmarks),
  pdfPages: lazy(async () => (await import("../pdf/pdf.js")).pdfPages),
  pdfPlain: lazy(async () => (await import("../pdf/plain.js")).plainPages),
  pdfPage: lazy(async () => (await import("../pdf/pdf.js")).drawPage),
  contactSheet: lazy(async () => (await import("../contact-sheet.js")).contactSheet),
};

export type Jobs = typeof jobs;

export interface JobRequest {
  job: keyof Jobs;
  args: [Source, ...unknown[]];
}

export type JobResult = { value: unknown } | { failure: string; unreadable: boolean };
