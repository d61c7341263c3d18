import { gunzipSync } from "node:zlib";
import { codeOf, GaiaError } from "../../core/contract/errors.js";
import { limits, sizeText } from "../limits.js";
import type { Source } from "../source.js";
import { Archive, type Entry, entryOf } from "./archive.js";

/** A link is a member whose text says where it leads. */
export async function openTar({ bytes, name }: Source): Promise<Archive> {
  const members = new Map<string, Entry>();
  for (const { header, data } of await (await import("modern-tar")).unpackTar(bytes, { strict: true })) {
    const path = header.name.replace(/^(\.\/)+/, "");
    if (header.type === "file") members.set(path, entryOf(data ?? new Uint8Array()));
    else if (header.type === "symlink" || header.type === "link")
      members.set(path, entryOf(Buffer.from(`[A link to ${header.linkname}]`)));
  }
  return new Archive(name, members);
}

export function gunzipped({ bytes, name, url, encoding }: Source): Source {
  try {
    const unpacked = gunzipSync(bytes, { maxOutputLength: limits.fileBytes });
    return { bytes: unpacked, name: name.replace(/\.gz$/i, ""), url, encoding };
  } catch (error) {
    if (codeOf(error) !== "ERR_BUFFER_TOO_LARGE") throw error;
    throw new GaiaError(`${name} unpacks to more than the limit of ${sizeText(limits.fileBytes)}. Python can open it.`);
  }
}
