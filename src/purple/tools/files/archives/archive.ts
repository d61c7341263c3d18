import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { crc32, inflateRawSync } from "node:zlib";
import yauzl from "yauzl";
import { GaiaError } from "../../../../core/contract/errors.js";
import { decodeText } from "../../../../core/text/decode.js";
import { limits, sizeText } from "../limits.js";
import { children, descendants, parseXml, type Root } from "../markup.js";
import { asBuffer, encrypted, type Source } from "../source.js";

/** A zip file in memory. Nothing is ever unpacked to disk. */
export interface Archive {
  name: string;
  /** Each file's unpacked size, by its path. */
  sizes: Map<string, number>;
  read(member: string): Promise<Buffer>;
}

export async function openArchive({ bytes, name }: Source): Promise<Archive> {
  const buffer = asBuffer(bytes);
  const zip = await new Promise<yauzl.ZipFile>((resolve, reject) => {
    const options = { lazyEntries: true, decodeStrings: false };
    yauzl.fromBuffer(buffer, options, (error, opened) => (error ? reject(error) : resolve(opened)));
  });
  if (zip.entryCount > limits.archiveMembers) {
    throw new GaiaError(`${name} has ${zip.entryCount} members, over the limit of ${limits.archiveMembers}.`);
  }
  const entries = await listEntries(zip);
  const total = [...entries.values()].reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  if (total > limits.unpackedBytes) {
    throw new GaiaError(`${name} unpacks to ${sizeText(total)}, over the limit of ${sizeText(limits.unpackedBytes)}.`);
  }
  return {
    name,
    sizes: new Map([...entries].map(([member, entry]) => [member, entry.uncompressedSize])),
    async read(member) {
      const entry = entries.get(member);
      if (!entry) throw new Error(`it lacks ${member}`);
      if (escapes(member)) throw new GaiaError(`The member ${member} is refused: its path leads out of the archive.`);
      if (entry.isEncrypted()) throw encrypted(`${name}/${member}`);
      return unpack(buffer, entry, `${name}/${member}`);
    },
  };
}

export function escapes(member: string): boolean {
  return /^(\/|[a-z]:)|(^|\/)\.\.(\/|$)/i.test(member);
}

function listEntries(zip: yauzl.ZipFile): Promise<Map<string, yauzl.Entry>> {
  const entries = new Map<string, yauzl.Entry>();
  return new Promise((resolve, reject) => {
    zip.on("error", reject).on("end", () => resolve(entries));
    zip.on("entry", (entry: yauzl.Entry) => {
      // macOS writes UTF-8 names without the flag that says so.
      const flags = entry.generalPurposeBitFlag | (isUtf8(entry.fileNameRaw) ? 0x800 : 0);
      const member = yauzl.getFileNameLowLevel(flags, entry.fileNameRaw, entry.extraFields, false);
      if (!member.endsWith("/")) entries.set(member.replace(/^(\.\/)+/, ""), entry);
      zip.readEntry();
    });
    zip.readEntry();
  });
}

/** A member gets no more room than it declared, so the limit on the declared total holds for a lying archive too. */
function unpack(buffer: Buffer, entry: yauzl.Entry, name: string): Buffer {
  const header = entry.relativeOffsetOfLocalHeader;
  const start = header + 30 + buffer.readUInt16LE(header + 26) + buffer.readUInt16LE(header + 28);
  const packed = buffer.subarray(start, start + entry.compressedSize);
  const method = entry.compressionMethod;
  if (method !== 0 && method !== 8) throw new GaiaError(`${name} is packed by method ${method}. Only deflate is read.`);
  const room = Math.max(entry.uncompressedSize, 64);
  try {
    const bytes = method === 0 ? packed : inflateRawSync(packed, { maxOutputLength: room, chunkSize: room });
    if (bytes.length === entry.uncompressedSize && crc32(bytes) === entry.crc32) return bytes;
  } catch {
    // Reported below, as any other damage is.
  }
  throw new GaiaError(`${name} is corrupt: it does not match the size and checksum that the archive states.`);
}

/** A part of an Office file; empty if there is none. */
export async function partText(archive: Archive, part: string | undefined): Promise<string> {
  return part && archive.sizes.has(part) ? decodeText(await archive.read(part)) : "";
}

export async function partXml(archive: Archive, part: string | undefined): Promise<Root> {
  return parseXml(await partText(archive, part));
}

export interface Relation {
  id: string;
  /** The last word of its type, such as `worksheet` or `image`. */
  type: string;
  /** A member's path, or an outside address. */
  target: string;
}

/** What a part refers to. The package's own relations are those of the part "". */
export async function relationsOf(archive: Archive, part: string): Promise<Relation[]> {
  const folder = posix.dirname(part);
  const xml = await partXml(archive, posix.join(folder, "_rels", `${posix.basename(part)}.rels`));
  return descendants(children(xml)[0], "Relationship").map(
    ({ attribs: { Id = "", Type = "", Target = "", TargetMode } }) => ({
      id: Id,
      type: posix.basename(Type),
      target: TargetMode === "External" ? Target : posix.resolve("/", folder, Target).slice(1),
    }),
  );
}

export function targetOfType(relations: Relation[], type: string): string | undefined {
  return relations.find((relation) => relation.type === type)?.target;
}

/** The target that an element names in `r:id`, or in another attribute of that namespace, whatever its prefix. */
export function targetOf(relations: Relation[], attribs: Record<string, string> = {}, name = "id"): string | undefined {
  const id = Object.entries(attribs).find(([key]) => key.endsWith(`:${name}`))?.[1];
  return relations.find((relation) => relation.id === id)?.target;
}
