import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import { type Detected, detect } from "../../../documents/detect.js";
import { documentToMarkdown } from "../../../documents/index.js";
import { checkFileSize, megabyte } from "../../../documents/limits.js";
import { type Source, UnreadableError } from "../../../documents/source.js";
import { askChunkr, isForChunkr } from "./chunkr.js";
import { readTiff } from "./media/pages.js";
import { readAudio, readVideo } from "./media/recordings.js";
import { type Focus, readImage } from "./media/sight.js";
import type { ReadContext } from "./media-readers.js";
import { type OpenDocument, PdfFile } from "./pdf-file.js";

/** Text up to these sizes takes a few milliseconds, far less than starting a process. */
const MAX_IN_PLACE_BYTES: Partial<Record<Detected["format"], number>> = { text: 2 * megabyte, csv: megabyte / 16 };

/** Chooses who reads a file: this process, a parsing process, a model, a program or Chunkr. */
export async function convert(source: Source, context: ReadContext, focus: Focus = {}): Promise<OpenDocument> {
  checkFileSize(source.name, source.bytes.length);
  const { format, extension } = await detect(source);

  async function locally(): Promise<OpenDocument> {
    if (source.bytes.length <= (MAX_IN_PLACE_BYTES[format] ?? 0)) return documentToMarkdown(source);
    if (format === "image") return (extension === "tif" ? readTiff : readImage)(source, focus, context);
    if (format === "video") return readVideo(source, focus, context);
    if (format === "audio") return { markdown: await readAudio(source, extension, context, focus.time) };
    if (format !== "pdf") return context.runJob("parse", source);
    return { markdown: "", pdf: new PdfFile(source, await context.runJob("pdfInfo", source)) };
  }

  try {
    const reading = await locally();
    return reading.pdf || reading.markdown.trim() ? reading : { markdown: `[${source.name} holds no text.]` };
  } catch (error) {
    if (!(error instanceof UnreadableError && context.settings.chunkr && isForChunkr(source, extension))) throw error;
    const markdown = await askChunkr(source, context).catch((failure: unknown) => {
      throw new GaiaError(`${error.message} ${messageOf(failure)}`);
    });
    return { markdown };
  }
}

/** All the text of something downloaded. A long PDF's is plain, and `partFor` gives its pages laid out. */
export async function convertWhole(source: Source, context: ReadContext, focus?: Focus): Promise<OpenDocument> {
  const reading = await convert(source, context, focus);
  return reading.pdf ? { ...reading, markdown: await reading.pdf.wholeText(context) } : reading;
}
