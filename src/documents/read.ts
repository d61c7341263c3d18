import { checkFileSize } from "./limits.js";
import { openPlainPool } from "./parser/pool.js";
import type { Source } from "./source.js";

const pool = openPlainPool(300, 4096);

/** The library's reader. It parses in a process that can be stopped, since a damaged file can hang a parser. */
export async function readDocument(source: Source): Promise<string> {
  checkFileSize(source.name, source.bytes.length);
  const { markdown, unread } = await pool("parse", [source]);
  return unread ? `${markdown}\n\n[Not read: ${unread}.]` : markdown;
}
