import type { Image, ToolContext, ToolResult } from "../../../core/contract/tool.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { paginate, type View } from "../paging/paging.js";
import { type ConvertOptions, convert } from "./convert.js";
import { detect } from "./detect.js";
import { focusOf } from "./media/focus.js";
import { type MediaReaders, openSenses, type Reading } from "./media-readers.js";
import { type Source, scanMark } from "./source.js";
import { locate, type TaskFile } from "./task-files.js";

export type { Source };

export interface FileView extends View {
  /** A question about an image or a video, or about a PDF's own page `page` as an image. */
  look?: string;
  /** `x0,y0,x1,y1`: the part of that picture to enlarge. */
  region?: string;
  /** `1:23` or `1:20-1:30`, in a video or a sound file. */
  time?: string;
}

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
  const senses = openSenses(settings, model.vision);
  return {
    read: (path, view, context) => read(senses, path, view, context),
    convert: (source, context, options = {}) => convert(senses, source, options, context),
    preview: (name, context) => preview(senses, name, context).catch(() => null),
  };
}

async function read(senses: MediaReaders, path: string, view: FileView, context: ToolContext): Promise<ToolResult> {
  const { maxChars } = context;
  const file = await locate(context.workspace.folder, path);
  const page = Math.max(Math.floor(view.page || 1), 1);
  const find = view.find?.trim();
  // Small models fill in every field, so a search outranks a look, and a look at something without pictures is a read.
  const isFocused = [view.look, view.region, view.time].some((field) => field?.trim());
  const seen = isFocused && !find ? await look(senses, file, view, page, context) : undefined;
  if (seen) return resultOf(paginate(seen.markdown, { maxChars, page: view.time?.trim() ? page : 1 }), seen.images);
  const { markdown, partial, unread, images } = await load(senses, file, page === 1 && !find, context);
  return resultOf(paginate(markdown, { page, find, maxChars, partial, unread }), page === 1 ? images : undefined);
}

async function preview(senses: MediaReaders, name: string, context: ToolContext): Promise<ToolResult | null> {
  const { markdown, partial, images } = await load(senses, await locate(context.workspace.folder, name), true, context);
  return partial || markdown.length > context.maxChars ? null : resultOf(markdown, images);
}

function resultOf(text: string, images: Image[] | undefined): ToolResult {
  return images?.length ? { text, images } : { text };
}

async function look(
  senses: MediaReaders,
  file: TaskFile,
  view: FileView,
  page: number,
  context: ToolContext,
): Promise<Reading | undefined> {
  const source = await sourceOf(senses, file, context);
  const { format } = await detect(source);
  const focus = focusOf(format, view);
  if (!focus) return undefined;
  if (format === "pdf" && !focus.region && !senses.sees && !senses.vision) {
    // OCR is worse than a page's own text, so it is only for a scan that is still unread.
    if (!(await load(senses, file, false, context)).markdown.includes(scanMark(page))) return undefined;
  }
  return convert(senses, source, { ...focus, page }, context);
}

async function sourceOf(senses: MediaReaders, file: TaskFile, { signal }: ToolContext): Promise<Source> {
  const source = { name: file.name, bytes: await file.bytes() };
  return file.member ? senses.pool("member", [source, file.member], signal) : source;
}

const readingsKey = {};
const mostKept = 32;

/** Readings are kept for the task, so that paging and searching do not parse, transcribe or pay again. */
async function load(
  senses: MediaReaders,
  file: TaskFile,
  startWillDo: boolean,
  context: ToolContext,
): Promise<Reading> {
  const kept = await context.workspace.keep(readingsKey, async () => new Map<string, Promise<Reading>>());
  const key = [file.name, file.member, file.version, senses.sees].join("\n");
  const pending = kept.get(key);
  const known = pending && (await pending);
  if (known && (!known.partial || (startWillDo && known.markdown.length > context.maxChars))) return known;

  const enough = startWillDo ? context.maxChars * 2 : Infinity;
  const reading = sourceOf(senses, file, context).then((source) => convert(senses, source, { enough }, context));
  kept.set(key, reading);
  reading.catch(() => kept.delete(key));
  for (const old of [...kept.keys()].slice(0, -mostKept)) kept.delete(old);
  return reading;
}
