import { isUtf8 } from "node:buffer";
import { decode } from "../core/text/decode.js";
import { asBuffer, extensionOf, type Source } from "./source.js";

/** Scripts and styles often come before a page's <meta charset>. */
const MAX_DECLARATION_OFFSET = 256 * 1024;

export interface SourceText {
  /** With one kind of line ending. */
  text: string;
  /** What the model should know before it trusts the text. Empty, or ends with a blank line. */
  note: string;
}

/** Decoded as its mark, the caller, its server or its own first lines say, and else by a guess that is named. */
export function readText(source: Source): SourceText {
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
