import { sumBy } from "es-toolkit";
import { GaiaError } from "../../core/contract/errors.js";
import { decodeText } from "../../core/text/decode.js";
import { limits, sizeText } from "../limits.js";
import { asBuffer } from "../source.js";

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
