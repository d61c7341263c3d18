import { GaiaError } from "../../../core/contract/errors.js";
import type { Image, ToolContext, ToolResult } from "../../../core/contract/tool.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { encodingNamed } from "../../../core/text/decode.js";
import { detect } from "../../../documents/detect.js";
import { pictureMark, unnamedMark } from "../../../documents/pdf/marks.js";
import { type Source, scanMark } from "../../../documents/source.js";
import { paginate, type View } from "../paging/paging.js";
import { type ConvertOptions, convert } from "./convert.js";
import { locate, type TaskFile } from "./locate.js";
import { focusOf } from "./media/focus.js";
import { type MediaReaders, openMediaReaders, type Reading } from "./media-readers.js";

export interface FileView extends View {
  /** A question about an image or a video, or about a PDF's own page `page` as an image. */
  look?: string;
  /** `x0,y0,x1,y1`: the part of that picture to enlarge. */
  region?: string;
  /** `1:23` or `1:20-1:30`, in a video or a sound file. */
  time?: string;
  /** Of a text file, in place of a guess. */
  encoding?: string;
}

type RequestedFile = TaskFile & Pick<Source, "encoding">;

export interface Reader {
  /** `path` is relative to the task's folder, and may go on into an archive. */
  read(path: string, view: FileView, context: ToolContext): Promise<ToolResult>;
  /** All of something downloaded. */
  convert(source: Source, context: ToolContext, options?: ConvertOptions): Promise<Reading>;
  /** The whole file when it fits in `context.maxChars`, else null. It never throws. */
  preview(name: string, context: ToolContext): Promise<ToolResult | null>;
}

/** It is cheap: readers with the same settings share their parsing processes, which start on first use. */
export function openReader(settings: PurpleSettings, model: { vision: boolean }): Reader {
  const readers = openMediaReaders(settings, model.vision);
  return {
    read: (path, view, context) => read(readers, path, view, context),
    convert: (source, context, options = {}) => convert(readers, source, options, context),
    preview: (name, context) => preview(readers, name, context).catch(() => null),
  };
}

async function read(readers: MediaReaders, path: string, view: FileView, context: ToolContext): Promise<ToolResult> {
  const { maxChars } = context;
  const file = { ...(await locate(context.workspace.folder, path)), encoding: encodingOf(view) };
  const page = Math.max(Math.floor(view.page || 1), 1);
  const find = view.find?.trim();
  // Small models fill in every field, so a search outranks a look, and a look at something without pictures is a read.
  const isFocused =
    [view.look, view.region, view.time].some((field) => field?.trim()) || (page > 1 && /\.tiff?$/i.test(path));
  const seen = isFocused && !find ? await look(readers, file, view, page, context) : undefined;
  if (seen) return resultOf(paginate(seen.markdown, { maxChars, page: view.time?.trim() ? page : 1 }), seen.images);
  const { markdown, partial, unread, images } = await load(readers, file, page === 1 && !find, context);
  return resultOf(paginate(markdown, { page, find, maxChars, partial, unread }), page === 1 ? images : undefined);
}

function encodingOf(view: FileView): string | undefined {
  const encoding = view.encoding?.trim();
  if (!encoding || encoding === "auto") return undefined;
  if (encodingNamed(encoding)) return encoding;
  throw new GaiaError(
    `"${encoding.slice(0, 40)}" is not a known encoding. Give one such as windows-1250 or shift_jis, or leave it out.`,
  );
}

async function preview(readers: MediaReaders, name: string, context: ToolContext): Promise<ToolResult | null> {
  const { markdown, partial, images } = await load(
    readers,
    await locate(context.workspace.folder, name),
    true,
    context,
  );
  return partial || markdown.length > context.maxChars ? null : resultOf(markdown, images);
}

function resultOf(text: string, images: Image[] | undefined): ToolResult {
  return images?.length ? { text, images } : { text };
}

async function look(
  readers: MediaReaders,
  file: RequestedFile,
  view: FileView,
  page: number,
  context: ToolContext,
): Promise<Reading | undefined> {
  const source = await sourceOf(readers, file, context);
  const { format, extension } = await detect(source);
  // Each page of a TIFF is a picture of its own.
  const focus = focusOf(format, view) ?? (extension === "tif" && page > 1 ? {} : undefined);
  if (!focus) return undefined;
  if (format === "pdf" && !focus.region && !readers.hasVision && !readers.vision) {
    // OCR is worse than a page's own text, so it is only for what that text lacks.
    const { markdown } = await load(readers, file, false, context);
    if (![scanMark, pictureMark, unnamedMark].some((mark) => markdown.includes(mark(page)))) return undefined;
  }
  return convert(readers, source, { ...focus, page }, context);
}

async function sourceOf(readers: MediaReaders, file: RequestedFile, { signal }: ToolContext): Promise<Source> {
  const source = { name: file.name, bytes: await file.bytes() };
  const named = file.member ? await readers.pool("member", [source, file.member], signal) : source;
  return { ...named, encoding: file.encoding };
}

const READINGS_KEY = {};
const MAX_KEPT_READINGS = 32;

/** Readings are kept for the task, so that paging and searching do not parse, transcribe or pay again. */
async function load(
  readers: MediaReaders,
  file: RequestedFile,
  startIsEnough: boolean,
  context: ToolContext,
): Promise<Reading> {
  const kept = await context.workspace.keep(READINGS_KEY, async () => new Map<string, Promise<Reading>>());
  const key = [file.name, file.member, file.version, file.encoding, readers.hasVision].join("\n");
  const pending = kept.get(key);
  const known = pending && (await pending);
  if (known && (!known.partial || (startIsEnough && known.markdown.length > context.maxChars))) return known;

  const enough = startIsEnough ? context.maxChars * 2 : Infinity;
  const reading = sourceOf(readers, file, context).then((source) => convert(readers, source, { enough }, context));
  kept.set(key, reading);
  reading.catch(() => kept.delete(key));
  for (const old of [...kept.keys()].slice(0, -MAX_KEPT_READINGS)) kept.delete(old);
  return reading;
}
