import { extension } from "mime-types";
import PostalMime, { decodeWords, type Email } from "postal-mime";
import { decodeText } from "../../core/text/decode.js";
import { Archive, type Entry, entryOf } from "../archives/archive.js";
import type { Source } from "../source.js";

const SHOWN_HEADERS = ["From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject"];
const HEADERS_MEMBER = "headers.txt";

/** A web page saved as .mht is a message too. */
export async function openEmail(source: Source): Promise<{ markdown: string; attachments: Archive }> {
  const email = await parseEmail(source);
  const headers = SHOWN_HEADERS.flatMap((title) =>
    email.headers
      .filter(({ key }) => key === title.toLowerCase())
      .map(({ value }) => `${title}: ${decodeWords(value)}`),
  );
  const others = email.headers.length > headers.length && `[All headers: ${source.name}/${HEADERS_MEMBER}]`;
  const markdown = [headers.join("\n"), await bodyOf(email), others].filter(Boolean).join("\n\n");
  return { markdown, attachments: new Archive(source.name, attachmentsOf(email)) };
}

/** Its attachments and its headers. */
export async function emailMembers(source: Source): Promise<Archive> {
  const email = await parseEmail(source);
  const headers = email.headers.map(({ originalKey, value }) => `${originalKey}: ${value}`).join("\n");
  return new Archive(source.name, attachmentsOf(email).set(HEADERS_MEMBER, entryOf(Buffer.from(headers))));
}

/** A message that an editor saved with a byte order mark has to become text first. Any other states its own encodings. */
function parseEmail({ bytes }: Source): Promise<Email> {
  const isMarked = (bytes[0] ?? 0) >= 0xef || bytes.subarray(0, 4).includes(0);
  return PostalMime.parse(isMarked ? decodeText(bytes) : bytes, { rfc822Attachments: true });
}

/** The HTML form keeps tables and links. */
async function bodyOf({ html, text = "" }: Email): Promise<string> {
  const markdown = html ? (await import("../html/html.js")).htmlToMarkdown(html) : "";
  return markdown || text.replaceAll("\r\n", "\n").trim();
}

function attachmentsOf({ attachments }: Email): Map<string, Entry> {
  const members = new Map<string, Entry>();
  for (const [index, { filename, mimeType, content }] of attachments.entries()) {
    const given = filename?.replace(/[/\\]/g, "_") || `attachment.${extension(mimeType) || "bin"}`;
    const name = members.has(given) || given === HEADERS_MEMBER ? `${index + 1}-${given}` : given;
    members.set(name, entryOf(typeof content === "string" ? Buffer.from(content) : new Uint8Array(content)));
  }
  return members;
}
