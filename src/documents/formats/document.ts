import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import {
  type Block,
  type Document,
  type Format,
  type Inline,
  initSync,
  type List,
  type Table,
  toDocument,
} from "@firecrawl/anydoc-wasm";
import { compact } from "es-toolkit";
import { zipSync } from "fflate";
import { codeOf } from "../../core/contract/errors.js";
import { Archive, entryOf } from "../archives/archive.js";
import { numeral } from "../formatting/numerals.js";
import { joinSpans, pictureMarkdown, type Span } from "../formatting/spans.js";
import { asBuffer, encrypted, type Source } from "../source.js";
import { markdownTable } from "../table.js";

initSync({
  module: readFileSync(createRequire(import.meta.url).resolve("@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm")),
});

interface BlockContext {
  name: string;
  document: Document;
  shown: Set<number | undefined>;
  /** Markdown has no table within a table, so an inner one becomes lines of its cell. */
  inTable?: boolean;
}

const LIMITS = {
  doc: "Colours, underlines, comments, equations, text boxes and page headers are not shown. Raised text, and text deleted by a tracked change, looks plain.",
  ppt: "Slide numbers, colours, underlines, comments and charts are not shown, and a table comes as loose lines.",
  epub: "Colours, underlines and printed page numbers are not shown.",
  rtf: "Colours, underlines, comments and page headers are not shown. Text deleted by a tracked change is struck out.",
};

/** Through anydoc's model of a document. Its own markdown lacks the paths of pictures, and escapes ordinary text. */
export function documentMarkdown(source: Source, format: Format): string {
  const document = open(source, format);
  const scope: BlockContext = { name: source.name, document, shown: new Set() };
  const body = blocksText(document.blocks, scope, "\n\n");
  const notes = document.notes.map(({ blocks }, index) => `[^${index + 1}]: ${blocksText(blocks, scope, "\n")}`);
  const others = document.assets.filter(({ id, mediaType }) => mediaType.startsWith("image/") && !scope.shown.has(id));
  const pictures =
    others.length > 0 && `Pictures: ${others.map(({ originPart }) => `${source.name}/${originPart}`).join(", ")}`;
  return [body, ...notes, pictures].filter(Boolean).join("\n\n");
}

/** The pictures of a document that is not a zip file. */
export function documentAssets(source: Source, format: Format): Archive {
  const { assets } = open(source, format);
  return new Archive(source.name, new Map(assets.map(({ originPart, data }) => [originPart, entryOf(data)])));
}

/**
 * A zip file with the text that `replace` gives for some members, so that what anydoc would drop can go in as plain
 * text. Pictures are emptied, since only their paths are used.
 */
export function repack(archive: Archive, replace: (member: string) => string | false): Source {
  const members = [...archive.members.keys()].map((member) => {
    const text = /\.(png|jpe?g|gif|tiff?|[ew]mf|[ot]tf|woff2?|mp[34])$/i.test(member) ? " " : replace(member);
    return [member, text === false ? archive.read(member) : Buffer.from(text)];
  });
  return { name: archive.name, bytes: zipSync(Object.fromEntries(members), { level: 0 }) };
}

function open({ bytes, name }: Source, format: Format): Document {
  try {
    return toDocument(bytes, format);
  } catch (error) {
    throw codeOf(error) === "encrypted" ? encrypted(name) : error;
  }
}

function blocksText(blocks: Block[], scope: BlockContext, gap: string): string {
  return compact(blocks.map((block) => blockText(block, scope))).join(gap);
}

function blockText(block: Block, scope: BlockContext): string {
  const { kind, level = 1, content = [], list, table, blocks = [], text = "" } = block;
  if (list) return listText(list, scope);
  if (table) return tableText(table, scope);
  if (kind === "blockQuote") return blocksText(blocks, scope, "\n").replace(/^(?=.)/gm, "> ");
  if (kind === "codeBlock") return `\`\`\`\n${text}\n\`\`\``;
  if (kind === "math") return `$$${text}$$`;
  const line = joinSpans(content.flatMap((inline) => spansOf(inline, scope))).trim();
  return kind === "heading" && line ? `${"#".repeat(level)} ${line.replaceAll("\n", " ")}` : line;
}

function listText({ marker, start, items }: List, scope: BlockContext): string {
  const lines = items.map(({ blocks, markerLabel }, index) => {
    const label =
      markerLabel ?? (marker === "bullet" ? "-" : `${numeral(start + index, marker.replace("Alpha", "Letter"))}.`);
    const text = blocksText(blocks, scope, "\n").replaceAll("\n", "\n  ");
    return text && (blocks[0]?.list ? `  ${text}` : `${label} ${text}`);
  });
  return lines.filter(Boolean).join("\n");
}

/** A merged cell is repeated down the rows that it covers. */
function tableText({ grid }: Table, scope: BlockContext): string {
  const isLayout = grid.every((row) => row.length < 2);
  const texts = grid.map((row) =>
    row.map(({ cell }) =>
      blocksText(cell?.blocks ?? [], { ...scope, inTable: scope.inTable || !isLayout }, isLayout ? "\n\n" : "\n"),
    ),
  );
  if (isLayout) return texts.flat().filter(Boolean).join("\n\n");
  if (scope.inTable) return texts.map((row) => row.join("; ")).join("\n");
  return markdownTable(
    grid.map((row, top) =>
      row.map(
        ({ originRow = top, originCol }, left) => ((originCol ?? left) === left && texts[originRow]?.[left]) || "",
      ),
    ),
  );
}

function spansOf(inline: Inline, scope: BlockContext): Span[] {
  if (inline.kind === "text") return [{ text: inline.text ?? "", look: inline.style ?? {} }];
  if (inline.kind !== "link") return [{ text: objectText(inline, scope), look: {} }];
  const link = inline.target?.kind === "external" ? inline.target.value : undefined;
  return (inline.content ?? [])
    .flatMap((inner) => spansOf(inner, scope))
    .map(({ text, look }) => ({ text, look: { ...look, link } }));
}

function objectText(inline: Inline, { name, document, shown }: BlockContext): string {
  const { kind, text, alt, source, noteId, checked } = inline;
  if (kind === "lineBreak") return "\n";
  if (kind === "math") return `$${text}$`;
  if (kind === "checkbox") return checked ? "☒ " : "☐ ";
  if (kind === "noteRef") return `[^${document.notes.findIndex(({ id }) => id === noteId) + 1}]`;
  if (kind !== "image") return "";
  shown.add(source?.assetId);
  const asset = document.assets[source?.assetId ?? -1];
  const path = asset ? `${name}/${asset.originPart}` : source?.url;
  return path ? pictureMarkdown(alt, path) : `[picture or object that cannot be read${alt ? `: ${alt}` : ""}]`;
}

/** A word processor's or presentation's file from before 2007. */
export function legacyToMarkdown(source: Source, format: "doc" | "ppt" | "rtf"): string {
  const text = documentMarkdown(format === "rtf" ? withMarks(source) : source, format);
  const cut = format === "rtf" && isCutShort(source) ? "The file is cut short, so its end is missing. " : "";
  return `[${cut}${LIMITS[format]} Python can open the file.]\n\n${text}`.trimEnd();
}

/** A whole file closes every brace that it opens. Raw binary data may hold any byte, so it cannot be told there. */
function isCutShort({ bytes }: Source): boolean {
  const rtf = asBuffer(bytes).toString("latin1");
  const braces = rtf.replace(/\\.|[^{}\\]+/gs, "");
  return !/\\bin\d/.test(rtf) && braces.replaceAll("}", "").length * 2 > braces.length;
}

/** anydoc would give 10³ as 103 and deleted text as plain, so both are marked first. */
function withMarks(source: Source): Source {
  const raised =
    /(\\(super|sub)\b(?:\\(?!u-?\d|nosupersub)[a-z]+-?\d*|\s)*)((?:[^\\{}\s]|\\'\w\w)(?:[^\\{}]|\\'\w\w)*)(?=[\\}])/g;
  const rtf = asBuffer(source.bytes).toString("latin1");
  // Raw binary data is counted in bytes, and must not grow.
  if (/\\bin\d/.test(rtf)) return source;
  const marked = rtf
    .replace(/\\deleted(?![a-z])/g, "\\strike")
    .replace(raised, (whole, controls: string, word: string, text: string) => {
      const tag = word.slice(0, 3);
      return /\s$/.test(controls) && !text.endsWith(";") ? `${controls}<${tag}>${text}</${tag}>` : whole;
    });
  return { ...source, bytes: Buffer.from(marked, "latin1") };
}

export function epubToMarkdown(archive: Archive): string {
  // Fonts are often scrambled in a book that anyone may read.
  if (/URI="[^"]+\.x?html?"/.test(archive.text("META-INF/encryption.xml"))) throw encrypted(archive.name);
  const book = repack(archive, (member) => /\.x?html?$/i.test(member) && withScripts(archive.text(member)));
  return `[${LIMITS.epub} Python can open the file.]\n\n${documentMarkdown(book, "epub")}`;
}

/** anydoc would give 10³ as 103. The chapter is written back as UTF-8, so its declaration goes. */
function withScripts(chapter: string): string | false {
  if (!/<su[bp]\b/.test(chapter)) return false;
  return chapter.replace(/^<\?xml[^>]*>/, "").replace(/<(\/?su[bp])\b[^>]*(?<!\/)>/g, "&lt;$1&gt;");
}
