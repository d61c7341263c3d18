import { messageOf } from "../../core/contract/errors.js";
import { detect } from "../detect.js";
import { megabyte, sizeText } from "../limits.js";
import type { Parsed, Source } from "../source.js";
import { counted } from "../table.js";
import { type Archive, escapes } from "./archive.js";

/** Past these, members are only listed, and read when they are asked for. */
const MAX_SHOWN_BYTES = 4 * megabyte;
const MAX_SHOWN_MEMBERS = 200;

/** The listing, then the text of each member that has some, so that one `find` searches them all. `kind` is such as "A zip archive of". */
export async function archiveToMarkdown(
  archive: Archive,
  kind: string,
  parse: (member: Source) => Promise<string>,
): Promise<Parsed> {
  const members = [...archive.sizes].filter(([member]) => !/^__MACOSX\/|(^|\/)(\.DS_Store|\._[^/]*)$/.test(member));
  const listing: string[] = [];
  const texts: string[] = [];
  let room = MAX_SHOWN_BYTES;
  for (const [member, size] of members) {
    let note = escapes(member) ? "; refused: its path leads out of the archive" : "; not shown below";
    if (!escapes(member) && size <= room && texts.length < MAX_SHOWN_MEMBERS) {
      const text = await memberText(archive, member, parse).catch((error: unknown) => `[${messageOf(error)}]`);
      if (text !== null) {
        room -= Math.max(size, text.length);
        texts.push(`# ${archive.name}/${member}\n\n${text.trimEnd()}`);
        note = "";
      }
    }
    listing.push(`- ${member} (${sizeText(size)}${note})`);
  }
  const title = `${kind} ${counted(members.length, "file")}. One file's path is "${archive.name}/" and its name.`;
  const markdown = [title, listing.join("\n"), ...texts].join("\n\n");
  return texts.length < members.length ? { markdown, unread: 'the files marked "not shown below"' } : { markdown };
}

async function memberText(
  archive: Archive,
  member: string,
  parse: (member: Source) => Promise<string>,
): Promise<string | null> {
  const source = { name: `${archive.name}/${member}`, bytes: await archive.read(member) };
  const { format } = await detect(source);
  return ["image", "audio", "video", "gzip", "unknown"].includes(format) ? null : parse(source);
}
