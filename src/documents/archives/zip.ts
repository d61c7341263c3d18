import { isUtf8 } from "node:buffer";
import { crc32, inflateRawSync } from "node:zlib";
import { attempt, compact, sumBy } from "es-toolkit";
import yauzl from "yauzl";
import { GaiaError } from "../../core/contract/errors.js";
import { asBuffer, encrypted, type Source } from "../source.js";
import { Archive, checkMemberCount, type Entry } from "./archive.js";

export async function openZip({ bytes, name }: Source): Promise<Archive> {
  const buffer = asBuffer(bytes);
  const zip = await openDirectory(buffer);
  checkMemberCount(name, zip.entryCount);
  return new Archive(name, new Map(await listEntries(zip, buffer, name)));
}

/** Every member that can be unpacked, whatever its path. Throws a `RangeError` past `maxBytes`, as zlib does. */
export async function unzipAll(buffer: Buffer, maxBytes: number): Promise<Buffer[]> {
  const entries = await listEntries(await openDirectory(buffer), buffer, "");
  if (sumBy(entries, ([, { size }]) => size) > maxBytes) throw new RangeError("Too large.");
  return compact(entries.map(([, { unpack }]) => attempt(unpack)[1]));
}

/** Servers and mail programs append stray bytes, which other readers overlook and yauzl refuses. */
function openDirectory(buffer: Buffer): Promise<yauzl.ZipFile> {
  const end = buffer.lastIndexOf("PK\x05\x06", undefined, "latin1");
  const length = end < 0 || end + 22 > buffer.length ? buffer.length : end + 22 + buffer.readUInt16LE(end + 20);
  return yauzl.fromBufferPromise(buffer.subarray(0, length), { decodeStrings: false });
}

async function listEntries(zip: yauzl.ZipFile, buffer: Buffer, name: string): Promise<[string, Entry][]> {
  const entries: [string, Entry][] = [];
  for await (const entry of zip.eachEntry()) {
    // macOS writes UTF-8 names without the flag that says so.
    const flags = entry.generalPurposeBitFlag | (isUtf8(entry.fileNameRaw) ? 0x800 : 0);
    const stored = yauzl.getFileNameLowLevel(flags, entry.fileNameRaw, entry.extraFields, false);
    if (stored.endsWith("/")) continue;
    const member = stored.replace(/^(\.\/)+/, "");
    entries.push([member, { size: entry.uncompressedSize, unpack: () => unpack(buffer, entry, `${name}/${member}`) }]);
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
