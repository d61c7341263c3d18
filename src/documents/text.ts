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

/** Decoded as its mark, the model, its server or its own first lines say, and else by a guess that is named. */
export function readText(source: Source): SourceText {
  const { text, guessed } = decode(source.bytes, source.encoding ?? source.charset ?? ownCharset(source.bytes));
  const notes = [misnamedNote(source), encodingNote(source, text, guessed)].filter(Boolean);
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
  const stated = /(?:^<\?xml[^>]+encoding|<meta[^>]+charset)\s*=\s*["']?([\w-]+)/i.exec(raw)?.[1];
  if (!stated || !/^utf/i.test(stated)) return stated;
  // A declaration that can be read as ASCII is not in UTF-16, and an editor may have saved the file in another encoding.
  return /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}/.test(raw) ? "utf-8" : undefined;
}

function encodingNote({ encoding, url }: Source, text: string, guessed: string | undefined): string {
  if (guessed && url) return `The encoding was guessed: ${guessed}.`;
  if (guessed) return `The encoding was guessed: ${guessed}. If letters look wrong, give read_file another encoding.`;
  if (!encoding || !text.includes("\ufffd")) return "";
  return `Some bytes are not valid ${encoding}, and show as \ufffd. Leave encoding out to have it guessed.`;
}

/** A failed download is often an error page under the name of the file that was wanted. */
function misnamedNote({ name, url }: Source): string {
  const named = extensionOf(name);
  const binary = /^(pdf|xlsx|od[stp]|docx|pptx|epub|parquet|zip|t?gz|png|jpe?g|webp|gif|tiff?|mp3|m4a|wav|mov|mp4)$/;
  return !url && binary.test(named) ? `${name} is not a valid ${named} file. It holds only this text.` : "";
}
