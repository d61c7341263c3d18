import { posix } from "node:path";
import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import { detect } from "../detect.js";
import { checkFileSize, megabyte, sizeText } from "../limits.js";
import type { Source } from "../source.js";
import { counted } from "../table.js";
import { type Archive, escapes, openArchive } from "./archive.js";

/** Past these, members are only listed, and read when they are asked for. */
const shownBytes = 4 * megabyte;
const shownMembers = 200;

/** The listing, then the text of each member that has some, so that one `find` searches them all. */
export async function zipToMarkdown(archive: Archive, parse: (member: Source) => Promise<string>): Promise<string> {
  const members = [...archive.sizes].filter(([member]) => !/^__MACOSX\/|(^|\/)\.DS_Store$/.test(member));
  const listing: string[] = [];
  const texts: string[] = [];
  let room = shownBytes;
  for (const [member, size] of members) {
    let note = escapes(member) ? "; refused: its path leads out of the archive" : "; not shown below";
    if (!escapes(member) && size <= room && texts.length < shownMembers) {
      const text = await memberText(archive, member, parse).catch((error: unknown) => `[${messageOf(error)}]`);
      if (text !== null) {
        room -= Math.max(size, text.length);
        texts.push(`# ${archive.name}/${member}\n\n${text.trimEnd()}`);
        note = "";
      }
    }
    listing.push(`- ${member} (${sizeText(size)}${note})`);
  }
  const title = `A zip archive of ${counted(members.length, "file")}. One file's path is "${archive.name}/" and its name.`;
  return [title, listing.join("\n"), ...texts].join("\n\n");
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

/** The member at this path, which may lead through archives within the archive. */
export async function extractMember(source: Source, path: string): Promise<Source> {
  if ((await detect(source)).format !== "zip")
    throw new GaiaError(`${source.name} is not an archive, so it has no ${path}.`);
  const archive = await openArchive(source);
  const names = [...archive.sizes.keys()];
  const folded = (name: string): string => posix.basename(name).normalize().toLowerCase();
  const alike = names.filter((name) => folded(name) === folded(path));
  const exact = names.find((name) => name === path) ?? names.find((name) => path.startsWith(`${name}/`));
  const member = exact ?? (alike.length === 1 ? alike[0] : undefined);
  if (member === undefined) {
    const more = names.length > 40 ? ", …" : "";
    throw new GaiaError(`${source.name} has no member "${path}". Its members: ${names.slice(0, 40).join(", ")}${more}`);
  }
  const name = `${source.name}/${member}`;
  checkFileSize(name, archive.sizes.get(member) ?? 0);
  const inner = { name, bytes: await archive.read(member) };
  return exact && exact !== path ? extractMember(inner, path.slice(member.length + 1)) : inner;
}
