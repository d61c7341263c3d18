import type { ContactSheet, contactSheet } from "../contact-sheet.js";
import type { TiffPage } from "../formats/tiff.js";
import { documentToMarkdown } from "../index.js";
import type { Picture, Region } from "../media/region.js";
import type { Heading } from "../outline.js";
import type { PdfPage } from "../pdf/marks.js";
import type { PdfInfo } from "../pdf/pdf.js";
import type { PlainPage } from "../pdf/plain.js";
import type { PageArea } from "../pdf/render.js";
import type { SheetValues } from "../sheets/values.js";
import type { Parsed, Source } from "../source.js";

/** All that a parsing process does. Each job's first argument is the file that it is about. */
export const jobs = {
  parse: (source: Source, enough: number): Promise<Parsed> => documentToMarkdown(source, enough),
  member: async (source: Source, path: string): Promise<Source> =>
    (await import("./members.js")).extractMember(source, path),
  workbookValues: async (source: Source): Promise<SheetValues[]> =>
    (await import("../sheets/values.js")).workbookValues(source),
  parquetColumns: async (source: Source): Promise<string[]> =>
    (await import("../formats/parquet.js")).parquetColumns(source),
  parquetRecords: async (source: Source, columns: string[]): Promise<Record<string, unknown>[]> =>
    (await import("../formats/parquet.js")).parquetRecords(source, columns),
  parquetText: async (source: Source, maxBytes: number): Promise<string | undefined> =>
    (await import("../formats/parquet.js")).parquetText(source, maxBytes),
  image: async (source: Source, side: number, zoom: number, region?: Region): Promise<Picture> =>
    (await import("../media/image.js")).fitImage(source, side, zoom, region),
  tiffPage: async (source: Source, page: number): Promise<TiffPage> =>
    (await import("../formats/tiff.js")).tiffPage(source, page),
  pdfInfo: async (source: Source): Promise<PdfInfo> => {
    const { infoOf, keptPdf } = await import("../pdf/pdf.js");
    return infoOf(await keptPdf(source));
  },
  pdfBookmarks: async (source: Source): Promise<Heading[]> => {
    const { bookmarksOf, keptPdf } = await import("../pdf/pdf.js");
    return bookmarksOf(await keptPdf(source));
  },
  pdfPages: async (source: Source, numbers: number[], enough: number, seconds: number): Promise<PdfPage[]> => {
    const { readPages, keptPdf } = await import("../pdf/pdf.js");
    return readPages(await keptPdf(source), numbers, enough, seconds);
  },
  pdfPlain: async (source: Source, numbers: number[], seconds: number): Promise<PlainPage[]> =>
    (await import("../pdf/plain.js")).plainPages(source, numbers, seconds),
  contactSheet: async (...args: Parameters<typeof contactSheet>): Promise<ContactSheet> =>
    (await import("../contact-sheet.js")).contactSheet(...args),
  pdfPage: async (source: Source, page: number, side: number, area?: PageArea): Promise<Picture> =>
    (await import("../pdf/render.js")).renderPdfPage(source, page, side, area),
};

export type Jobs = typeof jobs;

export interface JobRequest {
  job: keyof Jobs;
  args: [Source, ...unknown[]];
}

export type JobResult = { value: unknown } | { failure: string; unreadable: boolean };
