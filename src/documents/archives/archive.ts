import { gunzipSync } from "node:zlib";
import { sumBy } from "es-toolkit";
import { codeOf, GaiaError } from "../../core/contract/errors.js";
import { decodeText } from "../../core/text/decode.js";
import { limits, sizeText } from "../limits.js";
import { asBuffer, type Source } from "../source.js";

export interface Entry {
  /** Unpacked. */
  size: number;
  unpack(): Buffer;
}

/** Files within a file, in memory. Nothing is ever unpacked to disk. */
export class Archive {
  constructor(
    readonly name: string,
    readonly members: Map<string, Entry>,
  ) {
    checkMemberCount(name, members.size);
    const total = sumBy([...members.values()], ({ size }) => size);
    if (total <= limits.unpackedBytes) return;
    throw new GaiaError(`${name} unpacks to ${sizeText(total)}, over the limit of ${sizeText(limits.unpackedBytes)}.`);
  }

  read(member: string): Buffer {
    const entry = this.members.get(member);
    if (!entry) throw new Error(`it lacks ${member}`);
    if (escapes(member)) throw new GaiaError(`The member ${member} is refused: its path leads out of the archive.`);
    return entry.unpack();
  }

  /** Empty if there is no such member. */
  text(member: string): string {
    return member && this.members.has(member) ? decodeText(this.read(member)) : "";
  }

  /** The path that `read_file` takes for a member. An outside address stays as it is. */
  addressOf(target: string): string {
    return this.members.has(target) ? `${this.name}/${target}` : target;
  }
}

export function entryOf(bytes: Uint8Array): Entry {
  return { size: bytes.length, unpack: () => asBuffer(bytes) };
}

export function escapes(member: string): boolean {
  return /^(\/|[a-z]:)|(^|\/)\.\.(\/|$)/i.test(member);
}

export function checkMemberCount(name: string, count: number): void {
  if (count <= limits.archiveMembers) return;
  throw new GaiaError(`${name} has ${count} members, over the limit of ${limits.archiveMembers}. Python can open it.`);
}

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
