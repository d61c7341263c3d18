import { GaiaError } from "../../core/contract/errors.js";
import { limits, sizeText } from "../limits.js";
import { asBuffer } from "../source.js";

/** Files within a file, in memory. Nothing is ever unpacked to disk. */
export interface Archive {
  name: string;
  /** Each member's unpacked size, by its path. */
  sizes: Map<string, number>;
  read(member: string): Promise<Buffer>;
}

export function escapes(member: string): boolean {
  return /^(\/|[a-z]:)|(^|\/)\.\.(\/|$)/i.test(member);
}

export function checkMemberCount(name: string, count: number): void {
  if (count <= limits.archiveMembers) return;
  throw new GaiaError(`${name} has ${count} members, over the limit of ${limits.archiveMembers}. Python can open it.`);
}

export function createArchive<Entry>(
  name: string,
  entries: Map<string, Entry>,
  sizeOf: (entry: Entry) => number,
  unpack: (entry: Entry, path: string) => Buffer,
): Archive {
  checkMemberCount(name, entries.size);
  const sizes = new Map([...entries].map(([member, entry]) => [member, sizeOf(entry)]));
  const total = [...sizes.values()].reduce((sum, size) => sum + size, 0);
  if (total > limits.unpackedBytes) {
    throw new GaiaError(`${name} unpacks to ${sizeText(total)}, over the limit of ${sizeText(limits.unpackedBytes)}.`);
  }
  return {
    name,
    sizes,
    async read(member) {
      const entry = entries.get(member);
      if (!entry) throw new Error(`it lacks ${member}`);
      if (escapes(member)) throw new GaiaError(`The member ${member} is refused: its path leads out of the archive.`);
      return unpack(entry, `${name}/${member}`);
    },
  };
}

export function archiveOf(name: string, members: Map<string, Uint8Array>): Archive {
  return createArchive(name, members, (bytes) => bytes.length, asBuffer);
}
