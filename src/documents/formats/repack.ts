import { CFB } from "@e965/xlsx";
import type { Archive } from "../archives/archive.js";
import type { Source } from "../source.js";

/**
 * A zip file with some members' text replaced, so that what anydoc would drop can go in as plain text. Pictures are
 * emptied, since only their paths are used.
 */
export async function repack(archive: Archive, replaced: Map<string, string>): Promise<Source> {
  const zip = CFB.utils.cfb_new();
  for (const member of archive.sizes.keys()) {
    const text = /\.(png|jpe?g|gif|tiff?|[ew]mf|[ot]tf|woff2?|mp[34])$/i.test(member) ? " " : replaced.get(member);
    const content = text === undefined ? await archive.read(member) : Buffer.from(text);
    CFB.utils.cfb_add(zip, member, content, { unsafe: true });
  }
  return { name: archive.name, bytes: CFB.write(zip, { fileType: "zip", type: "buffer" }) };
}
