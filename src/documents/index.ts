import { isUtf8 } from "node:buffer";
import { decode } from "../core/text/decode.js";
import { type Archive, gunzipped, openTar } from "./archives/archive.js";
import { archiveToMarkdown } from "./archives/listing.js";
import { detect, type Format } from "./detect.js";
import { asBuffer, extensionOf, notRead, type Parsed, type Source } from "./source.js";

/** An archive can hold itself, so one within another is opened only when it is asked for. */
const NESTED_ARCHIVE: Parsed = { markdown: "[An archive. Read it by its path.]" };

/** Scripts and styles often come before a page's <meta charset>. */
const MAX_DECLARATION_OFFSET = 256 * 1024;

const READERS: Partial<Record<Format, (source: Source, nested: boolean, enough: number) => Promise<Parsed>>> = {
  pdf: async (source, nested, enough) => (await import("./pdf/pdf.js")).pdfToMarkdown(source, enough, nested),
  rtf: async (source) => ({ markdown: (await import("./formats/document.js")).legacyToMarkdown(source, "rtf") }),
  parquet: async (source) => (await import("./formats/parquet.js")).parquetToMarkdown(source),
  email: parseEmail,
  compound: async (source) => ({ markdown: await (await import("./parser/containers.js")).compoundDocument(source) }),
  zip: parseZip,
  tar: async (source, nested) =>
    nested ? NESTED_ARCHIVE : listMembers(await openTar(source), "A tar archive of", source),
  gzip: async (source, nested) => (nested ? NESTED_ARCHIVE : parseGzip(source)),
};

/**
 * Any document as markdown. A reader may stop early once it has `enough` characters. Each loads on first use. A damaged
 * file can hang a reader, so a stranger's file goes through `parser/pool.ts`, which calls this in a process of its own.
 */
export async function documentToMarkdown(source: Source, enough = Infinity, nested = false): Promise<Parsed> {
  const { format, description } = await detect(source);
  if (format === "text" || format === "csv" || format === "html") return parseText(source, format, nested);
  const read = READERS[format];
  if (!read) throw notRead(source, description);
  return read(source, nested, enough);
}

async function parseText(source: Source, format: "text" | "csv" | "html", nested: boolean): Promise<Parsed> {
  const { text, note } = readText(source);
  if (format === "text") return { markdown: note + text };
  if (format === "csv") return { markdown: note + (await import("./sheets/csv.js")).csvToMarkdown(text) };
  const { htmlToMarkdown, webPageToMarkdown } = await import("./html/html.js");
  // Within an archive's listing, a later part would cut off the files that follow.
  const page = nested ? { markdown: htmlToMarkdown(text, source.url) } : webPageToMarkdown(text, source.url);
  return { ...page, markdown: note + page.markdown };
}

async function parseZip(source: Source, nested: boolean): Promise<Parsed> {
  const archive = await (await import("./archives/zip.js")).openZip(source);
  const markdown = await (await import("./parser/containers.js")).zippedDocument(source, archive);
  if (markdown !== undefined) return { markdown };
  return nested ? NESTED_ARCHIVE : listMembers(archive, "A zip archive of", source);
}

async function parseGzip(source: Source): Promise<Parsed> {
  const inner = gunzipped(source);
  const { format } = await detect(inner);
  // The paths of a tar file's members start with the name that is on disk.
  return documentToMarkdown(format === "tar" ? { ...inner, name: source.name } : inner, Infinity, format === "gzip");
}

async function parseEmail(source: Source, nested: boolean): Promise<Parsed> {
  const { markdown, attachments } = await (await import("./formats/email.js")).openEmail(source);
  if (attachments.members.size === 0) return { markdown };
  const paths = [...attachments.members.keys()].map((member) => `${source.name}/${member}`);
  const listing: Parsed = nested
    ? { markdown: `Attached: ${paths.join(", ")}` }
    : await listMembers(attachments, "Attached:", source);
  const contents = listing.contents && { ...listing.contents, title: "" };
  return { ...listing, contents, markdown: `${markdown}\n\n${listing.markdown}` };
}

function listMembers(archive: Archive, kind: string, { encoding }: Source): Promise<Parsed> {
  return archiveToMarkdown(archive, kind, (member, enough) =>
    documentToMarkdown({ ...member, encoding }, enough, true),
  );
}

/**
 * Decoded as its mark, the caller, its server or its own first lines say, and else by a guess that is named. The `note`
 * is what the model should know before it trusts the text. It is empty, or ends with a blank line.
 */
function readText(source: Source): { text: string; note: string } {
  const stated = source.encoding ?? source.charset ?? ownCharset(source.bytes);
  const { text, guessed } = decode(source.bytes, stated);
  const notes = [misnamedNote(source), encodingNote(source, text, stated, guessed)].filter(Boolean);
  return {
    text: text
      .replace(/\r+\n?/g, (ending) => (ending.endsWith("\n") ? "\n" : "\n".repeat(ending.length)))
      .replace(/^\ufeff+/, "")
      .replaceAll("\0", "")
      .replaceAll("\x1a", ""),
    note: notes.map((note) => `[${note}]\n\n`).join(""),
  };
}

function ownCharset(bytes: Uint8Array): string | undefined {
  if (isUtf8(bytes)) return undefined;
  const raw = asBuffer(bytes).toString("latin1", 0, MAX_DECLARATION_OFFSET);
  const stated = /(?:^<\?xml[^<>]+encoding|<meta[^<>]+charset)\s*=\s*["']?([\w-]+)/i.exec(raw)?.[1];
  // A declaration that can be read as ASCII is not in UTF-16.
  return stated?.replace(/^utf.*/i, "utf-8");
}

function encodingNote({ url }: Source, text: string, stated?: string, guessed?: string): string {
  const remedy = `give read_file ${url ? "the saved file and " : ""}another encoding`;
  if (guessed) return `The encoding was guessed: ${guessed}. If letters look wrong, ${remedy}.`;
  if (!stated || !text.includes("\ufffd")) return "";
  return `Some bytes are not valid ${stated}, and show as \ufffd. If many do, ${remedy}.`;
}

/** A failed download is often an error page under the name of the file that was wanted. */
function misnamedNote({ name, url }: Source): string {
  const named = extensionOf(name);
  const binary = /^(pdf|xlsx|od[stp]|docx|pptx|epub|parquet|zip|t?gz|png|jpe?g|webp|gif|tiff?|mp3|m4a|wav|mov|mp4)$/;
  return !url && binary.test(named) ? `${name} is not a valid ${named} file. It holds only this text.` : "";
}
