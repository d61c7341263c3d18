import { LRUCache } from "lru-cache";
import { z } from "zod";
import { GaiaError } from "../../../core/contract/errors.js";
import type { ToolContext, ToolResult } from "../../../core/contract/tool.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { encodingNamed } from "../../../core/text/decode.js";
import { detect, type Format } from "../../../documents/detect.js";
import { sizeText } from "../../../documents/limits.js";
import { parseRegion } from "../../../documents/media/region.js";
import { parseTimeSpan } from "../../../documents/media/time.js";
import { extensionOf, type Source } from "../../../documents/source.js";
import type { Preview, PreviewRoom } from "../attached-file.js";
import { pagesInput } from "../paging/paging.js";
import { convert, convertWhole } from "./convert.js";
import { locate, type TaskFile } from "./locate.js";
import { lookAtPdf } from "./media/pages.js";
import type { Focus } from "./media/sight.js";
import { openMediaReaders, type ReadContext, type Reading, readContext } from "./media-readers.js";
import type { OpenDocument } from "./pdf-file.js";
import { OVERVIEW_CHARS, outlineOf, partFor, present, tidyView } from "./present.js";

export const shortInput = z.object({
  path: z.string(),
  page: z.coerce.number().optional(),
  find: z.string().optional().describe("Words to search for"),
  look: z.string().optional().describe("Question about an image, or about PDF page `page` as an image"),
});

export const input = shortInput.extend({
  page: z.coerce.number().optional().describe("Page of a long result"),
  pages: pagesInput.describe('PDF pages or slides: "71-72". With look, many make one contact sheet'),
  look: z.string().optional().describe("Question about an image, or about PDF pages as an image"),
  region: z
    .preprocess((given) => (Array.isArray(given) ? given.join() : given), z.string())
    .optional()
    .describe("x0,y0,x1,y1 in the original's pixels: zoom into an image, frame or PDF page"),
  time: z.string().optional().describe("1:23 for a video's frame, or 1:20-1:30 for frames and speech"),
  encoding: z.string().optional().describe("Only if a text's letters came out wrong, e.g. windows-1250"),
});
export type FileView = Omit<z.output<typeof input>, "path">;

type RequestedFile = TaskFile & Pick<Source, "encoding">;

interface Reader {
  /** `path` is relative to the task's folder, and may go on into an archive. */
  read(path: string, view: FileView, context: ToolContext): Promise<ToolResult>;
  /** All the text of a file that is in no task's folder. */
  convert(source: Source, context: ToolContext): Promise<OpenDocument>;
  /** The whole file when it fits, else its outline. Null for a file that cannot be read. */
  preview(name: string, context: ToolContext, room?: PreviewRoom): Promise<Preview | null>;
}

/** A PDF with more pages is outlined without a try at reading it whole. */
const MAX_INLINED_PAGES = 40;
const MAX_KEPT_READINGS = 32;

/** It is cheap: readers with the same settings share their parsing processes, which start on first use. */
export function openReader(settings: PurpleSettings, model: { vision: boolean }): Reader {
  const readers = openMediaReaders(settings, model.vision);
  return {
    read: (path, view, context) => read(path, view, readContext(readers, context)),
    convert: (source, context) => convertWhole(source, readContext(readers, context)),
    preview: (name, context, room = { whole: context.maxChars, outline: context.maxChars }) =>
      preview(name, room, readContext(readers, context)).catch(() => null),
  };
}

async function read(path: string, given: FileView, context: ReadContext): Promise<ToolResult> {
  const file = { ...(await locate(context.workspace.folder, path)), encoding: encodingOf(given) };
  const view = { ...given, ...tidyView(given) };
  // Small models fill in every field, so a search outranks a look, and a look at something without pictures is a read.
  const isFocused =
    [view.look, view.region, view.time].some((field) => field?.trim()) ||
    ((view.pages || view.page !== 1) && /\.tiff?$/i.test(path));
  const seen = isFocused && !view.find ? await look(file, view, context) : undefined;
  if (seen) return present(seen, { page: view.time?.trim() ? view.page : 1 }, context.maxChars);
  return present(await partFor(await load(file, context), view, context), view, context.maxChars);
}

function encodingOf(view: FileView): string | undefined {
  const encoding = view.encoding?.trim();
  if (!encoding || encoding === "auto") return undefined;
  if (encodingNamed(encoding)) return encoding;
  throw new GaiaError(
    `"${encoding.slice(0, 40)}" is not a known encoding. Give one such as windows-1250 or shift_jis, or leave it out.`,
  );
}

async function preview(name: string, room: PreviewRoom, context: ReadContext): Promise<Preview> {
  const file = await locate(context.workspace.folder, name);
  const reading = await load(file, context);
  if ((reading.pdf?.info.count ?? 0) <= MAX_INLINED_PAGES) {
    const part = await partFor(reading, {}, context);
    const { markdown, note, partial, unread, contents, images } = part;
    const text = note ? `[${note}]\n${markdown}` : markdown;
    const fits = !partial && text.length <= Math.min(room.whole, contents?.title ? OVERVIEW_CHARS : Infinity);
    // To a model that can see, a list of unread scans says less than the outline does.
    if (fits && !(note && context.hasVision))
      return { text, images, extent: unread || images?.length ? "part" : "whole" };
  }
  const about = `Type ${extensionOf(name) || "unnamed"}, ${sizeText(file.size)}.`;
  return { text: `${about} ${await outlineOf(reading, room.outline - about.length, context)}`, extent: "outline" };
}

async function look(file: RequestedFile, view: FileView, context: ReadContext): Promise<Reading | undefined> {
  const source = await sourceOf(file, context);
  const { format, extension } = await detect(source);
  const focus = focusOf(format, view);
  // Each page of a TIFF is a picture of its own.
  if (!Object.values(focus).some(Boolean) && extension !== "tif") return undefined;
  const pages = view.pages ?? String(view.page);
  if (format !== "pdf") return convert(source, context, { ...focus, pages });
  const { pdf } = await load(file, context);
  return pdf && lookAtPdf(pdf, { ...focus, pages }, context);
}

/** Models fill in fields that they do not need, so only those that apply to the format are read. */
function focusOf(format: Format, { look, region, time }: FileView): Focus {
  const hasPictures = format === "pdf" || format === "image" || format === "video";
  return {
    look: (hasPictures && look?.trim()) || undefined,
    region: hasPictures && region?.trim() ? parseRegion(region) : undefined,
    time: (format === "video" || format === "audio") && time?.trim() ? parseTimeSpan(time) : undefined,
  };
}

async function sourceOf(file: RequestedFile, context: ReadContext): Promise<Source> {
  const source = { name: file.name, bytes: await file.bytes() };
  const named = file.member ? await context.runJob("member", source, file.member) : source;
  return { ...named, encoding: file.encoding };
}

/** Readings are kept for the task, so that paging and searching do not parse, transcribe or pay again. */
async function load(file: RequestedFile, context: ReadContext): Promise<OpenDocument> {
  const create = async () => new LRUCache<string, Promise<OpenDocument>>({ max: MAX_KEPT_READINGS });
  const kept = await context.workspace.keep(load, create);
  const key = [file.name, file.member, file.version, file.encoding, context.hasVision].join("\n");
  const reading = kept.get(key) ?? sourceOf(file, context).then((source) => convert(source, context));
  kept.set(key, reading);
  reading.catch(() => kept.delete(key));
  return reading;
}
