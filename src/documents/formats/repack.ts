import { CFB } from "@e965/xlsx";
import type { Archive } from "../archives/archive.js";
import type { Source } from "../source.js";

/**
 * A zip file with the text that `replace` gives for some members, so that what anydoc would drop can go in as plain
 * text. Pictures are emptied, since only their paths are used.
 */
export function repack(archive: Archive, replace: (member: string) => string | false): Source {
  const zip = CFB.utils.cfb_new();
  for (const member of archive.members.keys()) {
    const text = /\.(png|jpe?g|gif|tiff?|[ew]mf|[ot]tf|woff2?|mp[34])$/i.test(member) ? " " : replace(member);
    CFB.utils.cfb_add(zip, member, text === false ? archive.read(member) : Buffer.from(text), { unsafe: true });
  }
  return { name: archive.name, bytes: CFB.write(zip, { fileType: "zip", type: "buffer" }) };
}
