import { GaiaError } from "../../../core/contract/errors.js";
import type { ToolContext, ToolResult } from "../../../core/contract/tool.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { encodingNamed } from "../../../core/text/decode.js";
import { detect } from "../../../documents/detect.js";
import { sizeText } from "../../../documents/limits.js";
import { extensionOf, type Source } from "../../../documents/source.js";
import type { Preview, PreviewRoom } from "../attached-file.js";
import type { View } from "../paging/paging.js";
import { type ConvertOptions, convert } from "./convert.js";
import { locate, type TaskFile } from "./locate.js";
import { focusOf } from "./media/focus.js";
import { lookAtPdf } from "./media/pages.js";
import { type MediaReaders, openMediaReaders, type Reading } from "./media-readers.js";
import type { OpenDocument } from "./pdf-file.js";
import { OVERVIEW_CHARS, outlineOf, partFor, present, tidyView } from "./present.js";

export interface FileView extends View {
  /** A question about an image or a video, or about a PDF's own `pages`, or else its page `page`, as an image. */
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
  /** All the text of something downloaded. A long PDF's is plain, and `partFor` gives its pages laid out. */
  convert(source: Source, context: ToolContext, options?: ConvertOptions): Promise<OpenDocument>;
  /** The whole file when it fits, else its outline. Null for a file that cannot be read. */
  preview(name: string, context: ToolContext, room?: PreviewRoom): Promise<Preview | null>;
}

/** A PDF with more pages is outlined without a try at reading it whole. */
const MAX_INLINED_PAGES = 40;

/** It is cheap: readers with the same settings share their parsing processes, which start on first use. */
export function openReader(settings: PurpleSettings, model: { vision: boolean }): Reader {
  const readers = openMediaReaders(settings, model.vision);
  return {
    read: (path, view, context) => read(readers, path, view, context),
    convert: (source, context, options = {}) => convertWhole(readers, source, options, context),
    preview: (name, context, room = { whole: context.maxChars, outline: context.maxChars }) =>
      preview(readers, name, room, context).catch(() => null),
  };
}

async function convertWhole(
  readers: MediaReaders,
  source: Source,
  options: ConvertOptions,
  context: ToolContext,
): Promise<OpenDocument> {
  const reading = await convert(readers, source, options, context);
  const { pdf } = reading;
  if (!pdf) return reading;
  const texts = pdf.isLong
    ? (await pdf.plainText(pdf.numbers(), context)).map(({ text }) => text)
    : (await pdf.layOut(pdf.numbers(), Infinity, context)).map(({ markdown }) => markdown);
  return { markdown: texts.join("\n\n"), pdf };
}

async function read(readers: MediaReaders, path: string, given: FileView, context: ToolContext): Promise<ToolResult> {
  const file = { ...(await locate(context.workspace.folder, path)), encoding: encodingOf(given) };
  const view = { ...given, ...tidyView(given) };
  // Small models fill in every field, so a search outranks a look, and a look at something without pictures is a read.
  const isFocused =
    [view.look, view.region, view.time].some((field) => field?.trim()) ||
    ((view.pages || view.page !== 1) && /\.tiff?$/i.test(path));
  const seen = isFocused && !view.find ? await look(readers, file, view, context) : undefined;
  if (seen) return present(seen, { page: view.time?.trim() ? view.page : 1 }, context.maxChars);
  return present(await partFor(await load(readers, file, context), view, context), view, context.maxChars);
}

function encodingOf(view: FileView): string | undefined {
  const encoding = view.encoding?.trim();
  if (!encoding || encoding === "auto") return undefined;
  if (encodingNamed(encoding)) return encoding;
  throw new GaiaError(
    `"${encoding.slice(0, 40)}" is not a known encoding. Give one such as windows-1250 or shift_jis, or leave it out.`,
  );
}

async function preview(readers: MediaReaders, name: string, room: PreviewRoom, context: ToolContext): Promise<Preview> {
  const file = await locate(context.workspace.folder, name);
  const reading = await load(readers, file, context);
  if ((reading.pdf?.info.count ?? 0) <= MAX_INLINED_PAGES) {
    const part = await partFor(reading, {}, context);
    const { markdown, note, partial, unread, contents, images } = part;
    const text = note ? `[${note}]\n${markdown}` : markdown;
    const fits = !partial && text.length <= Math.min(room.whole, contents?.title ? OVERVIEW_CHARS : Infinity);
    // To a model that can see, a list of unread scans says less than the outline does.
    if (fits && !(note && readers.hasVision))
      return { text, images, extent: unread || images?.length ? "part" : "whole" };
  }
  const about = `Type ${extensionOf(name) || "unnamed"}, ${sizeText(file.size)}.`;
  return { text: `${about} ${await outlineOf(reading, room.outline - about.length, context)}`, extent: "outline" };
}

async function look(
  readers: MediaReaders,
  file: RequestedFile,
  view: FileView,
  context: ToolContext,
): Promise<Reading | undefined> {
  const source = await sourceOf(readers, file, context);
  const { format, extension } = await detect(source);
  const pages = view.pages ?? String(view.page);
  // Each page of a TIFF is a picture of its own.
  const focus = focusOf(format, view) ?? (extension === "tif" ? {} : undefined);
  if (!focus) return undefined;
  if (format !== "pdf") return convert(readers, source, { ...focus, pages }, context);
  const { pdf } = await load(readers, file, context);
  return pdf && lookAtPdf(pdf, pages, focus, context);
}

async function sourceOf(readers: MediaReaders, file: RequestedFile, { signal }: ToolContext): Promise<Source> {
  const source = { name: file.name, bytes: await file.bytes() };
  const named = file.member ? await readers.pool("member", [source, file.member], signal) : source;
  return { ...named, encoding: file.encoding };
}

const READINGS_KEY = {};
const MAX_KEPT_READINGS = 32;

/** Readings are kept for the task, so that paging and searching do not parse, transcribe or pay again. */
async function load(readers: MediaReaders, file: RequestedFile, context: ToolContext): Promise<OpenDocument> {
  const kept = await context.workspace.keep(READINGS_KEY, async () => new Map<string, Promise<OpenDocument>>());
  const key = [file.name, file.member, file.version, file.encoding, readers.hasVision].join("\n");
  const known = kept.get(key);
  if (known) return known;
  const reading = sourceOf(readers, file, context).then((source) => convert(readers, source, {}, context));
  kept.set(key, reading);
  reading.catch(() => kept.delete(key));
  for (const old of [...kept.keys()].slice(0, -MAX_KEPT_READINGS)) kept.delete(old);
  return reading;
}
