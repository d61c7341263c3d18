import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { ToolContext } from "../../../core/contract/tool.js";
import { type Detected, detect } from "../../../documents/detect.js";
import { documentToMarkdown } from "../../../documents/index.js";
import { checkFileSize, megabyte } from "../../../documents/limits.js";
import { type Source, UnreadableError } from "../../../documents/source.js";
import { askChunkr, isForChunkr } from "./chunkr.js";
import { readAudio } from "./media/audio.js";
import { readTiff } from "./media/pages.js";
import { readImage } from "./media/sight.js";
import { readVideo, type VideoOptions } from "./media/video.js";
import type { MediaReaders } from "./media-readers.js";
import { type OpenDocument, PdfFile } from "./pdf-file.js";

export interface ConvertOptions extends VideoOptions {
  /** Of a TIFF. */
  pages?: string;
}

/** Text up to these sizes takes a few milliseconds, far less than starting a process. */
const MAX_IN_PLACE_BYTES: Partial<Record<Detected["format"], number>> = { text: 2 * megabyte, csv: megabyte / 16 };

/** Chooses who reads a file: this process, a parsing process, a model, a program or Chunkr. */
export async function convert(
  readers: MediaReaders,
  source: Source,
  options: ConvertOptions,
  context: ToolContext,
): Promise<OpenDocument> {
  checkFileSize(source.name, source.bytes.length);
  const detected = await detect(source);
  try {
    const reading = await convertLocally(readers, source, detected, options, context);
    return reading.pdf || reading.markdown.trim() ? reading : { markdown: `[${source.name} holds no text.]` };
  } catch (error) {
    if (!(error instanceof UnreadableError && readers.settings.chunkr && isForChunkr(source, detected.extension)))
      throw error;
    const markdown = await askChunkr(readers, source, context).catch((failure: unknown) => {
      throw new GaiaError(`${error.message} ${messageOf(failure)}`);
    });
    return { markdown };
  }
}

async function convertLocally(
  readers: MediaReaders,
  source: Source,
  { format, extension }: Detected,
  options: ConvertOptions,
  context: ToolContext,
): Promise<OpenDocument> {
  const { time, pages = "1" } = options;
  if (source.bytes.length <= (MAX_IN_PLACE_BYTES[format] ?? 0)) return documentToMarkdown(source);
  if (format === "image" && extension === "tif") return readTiff(readers, source, pages, options, context);
  if (format === "image") return readImage(readers, source, options, context);
  if (format === "video") return readVideo(readers, source, options, context);
  if (format === "audio") return { markdown: await readAudio(readers, source, extension, time, context) };
  if (format !== "pdf") return readers.pool("parse", [source, Infinity], context.signal);
  return { markdown: "", pdf: new PdfFile(readers, source, await readers.pool("pdfInfo", [source], context.signal)) };
}
