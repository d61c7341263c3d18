import { CFB } from "@e965/xlsx";
import { asBuffer, encrypted, notRead, type Source } from "../source.js";

export type Compound = { kind: "doc" | "ppt" } | { kind: "xls"; stream: Buffer };

/** By the stream that only this kind of file has. */
const OTHER_KINDS: Record<string, string> = {
  "__properties_version1.0": "an Outlook message (msg)",
  VisioDocument: "a Visio drawing (vsd)",
  "Quill/": "a Publisher document (pub)",
};

/** An Office file of 1997 to 2003, or a newer one with a password, which is wrapped in the same container. */
export function openCompound(source: Source): Compound {
  const container = CFB.read(asBuffer(source.bytes), { type: "buffer" });
  const find = (stream: string): { content: Uint8Array } | null => CFB.find(container, `/${stream}`);
  if (find("EncryptedPackage")) throw encrypted(source.name);
  const word = find("WordDocument");
  if (word && (word.content[0] !== 0xec || word.content[1] !== 0xa5))
    throw notRead(source, "a document of Word 95 or older");
  if (word) return { kind: "doc" };
  if (find("PowerPoint Document")) return { kind: "ppt" };
  const workbook = find("Workbook") ?? find("Book");
  if (workbook) return { kind: "xls", stream: Buffer.from(workbook.content) };
  throw notRead(source, Object.entries(OTHER_KINDS).find(([stream]) => find(stream))?.[1] ?? "an OLE compound file");
}
