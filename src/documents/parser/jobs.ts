import type { TiffPage } from "../formats/tiff.js";
import { documentToMarkdown } from "../index.js";
import type { Picture, Region } from "../media/region.js";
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
  pdf: async (source: Source, enough: number, seconds: number): Promise<Parsed> =>
    (await import("../pdf/pdf.js")).pdfToMarkdown(source, enough, seconds),
  pdfPage: async (source: Source, page: number, side: number, area?: PageArea): Promise<Picture> =>
    (await import("../pdf/render.js")).renderPdfPage(source, page, side, area),
};

export type Jobs = typeof jobs;

export interface JobRequest {
  job: keyof Jobs;
  args: [Source, ...unknown[]];
}

export type JobResult = { value: unknown } | { failure: string; unreadable: boolean };
