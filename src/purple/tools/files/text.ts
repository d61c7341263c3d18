import { isUtf8 } from "node:buffer";
import { decodeText } from "../../../core/text/decode.js";
import { asBuffer, extensionOf, type Source } from "./source.js";

/** Decoded as its mark, its server or its own first lines say, with one kind of line ending. */
export function plainText({ bytes, charset }: Source): string {
  const text = decodeText(bytes, charset ?? ownCharset(bytes));
  return text
    .replace(/\r+\n?/g, (ending) => (ending.endsWith("\n") ? "\n" : "\n".repeat(ending.length)))
    .replace(/^\ufeff+/, "")
    .replaceAll("\0", "")
    .replaceAll("\x1a", "");
}

function ownCharset(bytes: Uint8Array): string | undefined {
  const head = asBuffer(bytes).toString("latin1", 0, 2048);
  const stated = /(?:^<\?xml[^>]+encoding|<meta[^>]+charset)\s*=\s*["']?([\w-]+)/i.exec(head)?.[1];
  // A declaration that can be read as ASCII is not in UTF-16, whatever it says; and valid UTF-8 needs none.
  return stated && !/^utf/i.test(stated) && !isUtf8(bytes) ? stated : undefined;
}

/** A failed download is often an error page under the name of the file that was wanted. */
export function misnamedNote({ name, url }: Source): string {
  const named = extensionOf(name);
  if (url || !/^(pdf|xlsx|ods|docx|pptx|zip|png|jpe?g|webp|gif|mp3|m4a|wav|mov|mp4)$/.test(named)) return "";
  return `[${name} is not a valid ${named} file. It holds only this text.]\n\n`;
}
