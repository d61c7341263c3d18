import { isUtf8 } from "node:buffer";
import { crc32, inflateRawSync } from "node:zlib";
import { attempt, compact, sumBy } from "es-toolkit";
import yauzl from "yauzl";
import { GaiaError } from "../../core/contract/errors.js";
import { asBuffer, encrypted, type Source } from "../source.js";
import { type Archive, checkMemberCount, createArchive } from "./archive.js";

export async function openZip({ bytes, name }: Source): Promise<Archive> {
  const buffer = asBuffer(bytes);
  const zip = await openDirectory(buffer);
  checkMemberCount(name, zip.entryCount);
  return createArchive(
    name,
    new Map(await listEntries(zip)),
    (entry) => entry.uncompressedSize,
    (entry, path) => unpack(buffer, entry, path),
  );
}

/** Every member that can be unpacked, whatever its path. Throws a `RangeError` past `maxBytes`, as zlib does. */
export async function unzipAll(bytes: Uint8Array, maxBytes: number): Promise<Buffer[]> {
  const buffer = asBuffer(bytes);
  const entries = await listEntries(await openDirectory(buffer));
  if (sumBy(entries, ([, entry]) => entry.uncompressedSize) > maxBytes) throw new RangeError("Too large.");
  return compact(entries.map(([member, entry]) => attempt(() => unpack(buffer, entry, member))[1]));
}

function openDirectory(buffer: Buffer): Promise<yauzl.ZipFile> {
  return yauzl.fromBufferPromise(withoutTrailer(buffer), { decodeStrings: false });
}

/** Servers and mail programs append stray bytes, which other readers overlook and yauzl refuses. */
function withoutTrailer(buffer: Buffer): Buffer {
  const end = buffer.lastIndexOf("PK\x05\x06", undefined, "latin1");
  return end < 0 || end + 22 > buffer.length ? buffer : buffer.subarray(0, end + 22 + buffer.readUInt16LE(end + 20));
}

async function listEntries(zip: yauzl.ZipFile): Promise<[string, yauzl.Entry][]> {
  const entries: [string, yauzl.Entry][] = [];
  for await (const entry of zip.eachEntry()) {
    // macOS writes UTF-8 names without the flag that says so.
    const flags = entry.generalPurposeBitFlag | (isUtf8(entry.fileNameRaw) ? 0x800 : 0);
    const member = yauzl.getFileNameLowLevel(flags, entry.fileNameRaw, entry.extraFields, false);
    if (!member.endsWith("/")) entries.push([member.replace(/^(\.\/)+/, ""), entry]);
  }
  return entries;
}

/** A member gets no more room than it declared, so the limit on the declared total holds for a lying archive too. */
function unpack(buffer: Buffer, entry: yauzl.Entry, name: string): Buffer {
  if (entry.isEncrypted()) throw encrypted(name);
  const header = entry.relativeOffsetOfLocalHeader;
  const start = header + 30 + buffer.readUInt16LE(header + 26) + buffer.readUInt16LE(header + 28);
  const packed = buffer.subarray(start, start + entry.compressedSize);
  const method = entry.compressionMethod;
  if (method !== 0 && method !== 8)
    throw new GaiaError(`${name} is packed by method ${method}. Only deflate is read; Python can open it.`);
  const room = Math.max(entry.uncompressedSize, 64);
  const [, bytes] = attempt(() =>
    method === 0 ? packed : inflateRawSync(packed, { maxOutputLength: room, chunkSize: room }),
  );
  if (bytes?.length === entry.uncompressedSize && crc32(bytes) === entry.crc32) return bytes;
  throw new GaiaError(`${name} is corrupt: it does not match the size and checksum that the archive states.`);
}
