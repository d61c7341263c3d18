import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { ToolContext } from "../../../core/contract/tool.js";
import { askChunkr, isForChunkr } from "./chunkr.js";
import { type Detected, detect } from "./detect.js";
import { checkFileSize, megabyte } from "./limits.js";
import { readAudio } from "./media/audio.js";
import { readImage } from "./media/sight.js";
import { readVideo, type VideoOptions } from "./media/video.js";
import type { MediaReaders, Reading } from "./media-readers.js";
import { parse } from "./parser/parse.js";
import { lookAtPage, readScans } from "./pdf/scans.js";
import { type Source, UnreadableError } from "./source.js";

export interface ConvertOptions extends VideoOptions {
  /** The page of a PDF that `look` and `region` are about. */
  page?: number;
  /** A reader may stop once it has this many characters. */
  enough?: number;
}

/** Text up to these sizes takes a few milliseconds, far less than starting a process. */
const inPlaceBytes: Partial<Record<Detected["format"], number>> = { text: 2 * megabyte, csv: megabyte / 16 };

/** Chooses who reads a file: this process, a parsing process, a model, a program or Chunkr. */
export async function convert(
  senses: MediaReaders,
  source: Source,
  wish: ConvertOptions,
  context: ToolContext,
): Promise<Reading> {
  checkFileSize(source.name, source.bytes.length);
  const detected = await detect(source);
  try {
    const reading = await convertLocally(senses, source, detected, wish, context);
    return reading.markdown.trim() ? reading : { markdown: `[${source.name} holds no text.]` };
  } catch (error) {
    if (!(error instanceof UnreadableError && senses.settings.chunkr && isForChunkr(source, detected.extension)))
      throw error;
    const markdown = await askChunkr(senses, source, context).catch((failure: unknown) => {
      throw new GaiaError(`${error.message} ${messageOf(failure)}`);
    });
    return { markdown };
  }
}

async function convertLocally(
  senses: MediaReaders,
  source: Source,
  { format, extension }: Detected,
  wish: ConvertOptions,
  context: ToolContext,
): Promise<Reading> {
  const { look, region, time, page = 1, enough = Infinity } = wish;
  if (source.bytes.length <= (inPlaceBytes[format] ?? 0)) return parse(source);
  if (format === "image") return readImage(senses, source, wish, context);
  if (format === "video") return readVideo(senses, source, wish, context);
  if (format === "audio") return { markdown: await readAudio(senses, source, extension, time, context) };
  if (format === "pdf" && (look || region)) return lookAtPage(senses, source, page, wish, context);
  const start = await senses.pool("parse", [source, enough], context.signal);
  if (start.partial && !start.scans?.pages.length) return start;
  // How a scanned page is read depends on how many there are, so all must be known.
  const whole = start.partial ? await senses.pool("parse", [source, Infinity], context.signal) : start;
  return readScans(senses, source, whole, context);
}
