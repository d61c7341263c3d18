import type { Image } from "../../../../core/contract/tool.js";
import type { Picture } from "../media/image.js";
import type { Parsed, Source } from "../source.js";
import { parse } from "./parse.js";

/** All that a parsing process does. Each job's first argument is the file that it is about. */
export const jobs = {
  parse: (source: Source, enough: number): Promise<Parsed> => parse(source, enough),
  member: async (source: Source, path: string): Promise<Source> =>
    (await import("../archives/zip.js")).extractMember(source, path),
  image: async (source: Source, side: number, zoom: number): Promise<Picture> =>
    (await import("../media/image.js")).fitImage(source, side, zoom),
  pdfPage: async (source: Source, page: number, side: number): Promise<Image> =>
    (await import("../pdf/pdf.js")).renderPdfPage(source, page, side),
};

export type Jobs = typeof jobs;

export interface Request {
  job: keyof Jobs;
  args: [Source, ...unknown[]];
}

export type Outcome = { value: unknown } | { failure: string; unreadable: boolean };
