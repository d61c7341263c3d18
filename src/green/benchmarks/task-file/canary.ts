import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import type { Cells } from "./cells.js";
import type { Columns } from "./columns.js";

const BASE64 = /^[A-Za-z\d+/]+={0,2}$/;
/** A shorter question without spaces may be a word or a sum. */
const MIN_CIPHERTEXT_CHARS = 16;

/**
 * BrowseComp keeps its rows out of training data: question and answer are base64 of the text XOR the SHA-256 of the
 * row's `canary`, repeated. Many other sets have a canary beside plain text, and their cells come back as they are.
 */
export function decrypted(cells: Cells, { canary, question, answer }: Columns): Cells {
  const password = cells.value(canary);
  const sample = cells.text(question)?.trim() ?? "";
  if (typeof password !== "string" || !password || sample.length < MIN_CIPHERTEXT_CHARS || !isBase64(sample))
    return cells;
  const key = createHash("sha256").update(password).digest();
  const text = (column: string | undefined): string | undefined => {
    const stored = cells.text(column);
    if (!stored?.trim() || (column !== question && column !== answer)) return stored;
    const bytes = Buffer.from(stored, "base64").map((byte, at) => byte ^ (key[at % key.length] ?? 0));
    if (isBase64(stored.trim()) && isUtf8(bytes)) return Buffer.from(bytes).toString();
    throw cells.error(
      `"${column}" looks encrypted, but its "${canary}" does not decrypt it as BrowseComp's does. Decrypt the file first.`,
    );
  };
  return { ...cells, text, value: (column) => (column === answer ? text(column) : cells.value(column)) };
}

/** Base64 of bytes that are no text, as where a set's key is not in the file. */
export function looksEncrypted(question: string): boolean {
  const isMixed = /[a-z]/.test(question) && /[A-Z]/.test(question) && /[\d+/=]/.test(question);
  return (
    question.length >= MIN_CIPHERTEXT_CHARS && isMixed && isBase64(question) && !isUtf8(Buffer.from(question, "base64"))
  );
}

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && BASE64.test(text);
}
