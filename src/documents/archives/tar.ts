import { gunzipSync } from "node:zlib";
import { codeOf, GaiaError } from "../../core/contract/errors.js";
import { limits, sizeText } from "../limits.js";
import type { Source } from "../source.js";
import { type Archive, archiveOf } from "./archive.js";

/** A link is a member whose text says where it leads. */
export async function openTar({ bytes, name }: Source): Promise<Archive> {
  const entries = await (await import("modern-tar")).unpackTar(bytes, { strict: true });
  const members = entries.flatMap(({ header, data }): [string, Uint8Array][] => {
    const path = header.name.replace(/^(\.\/)+/, "");
    if (header.type === "symlink" || header.type === "link")
      return [[path, Buffer.from(`[A link to ${header.linkname}]`)]];
    return header.type === "file" ? [[path, data ?? new Uint8Array()]] : [];
  });
  return archiveOf(name, new Map(members));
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
