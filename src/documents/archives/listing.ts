import { messageOf } from "../../core/contract/errors.js";
import { clipped } from "../../core/text/shorten.js";
import { detect } from "../detect.js";
import { megabyte, sizeText } from "../limits.js";
import { previewOf } from "../outline.js";
import { type Contents, extensionOf, type Member, type Parsed, type Source } from "../source.js";
import { counted } from "../table.js";
import { type Archive, escapes } from "./archive.js";

/** It may stop once it has `enough` characters. */
type Parse = (member: Source, enough: number) => Promise<Parsed>;

/** Past these, members are only listed and previewed, and read when they are asked for. */
const MAX_SHOWN_BYTES = 4 * megabyte;
const MAX_SHOWN_MEMBERS = 200;
/** More previews than this cannot be told apart in one result. */
const MAX_PREVIEWS = 60;
const PREVIEW_CHARS = 700;
const PREVIEW_BYTES = 1 << 16;
const MAX_PREVIEWED_BYTES = 2 * megabyte;

/** The listing, then the text of each member that has some, so that one `find` searches them all. `kind` is such as "A zip archive of". */
export async function archiveToMarkdown(archive: Archive, kind: string, parse: Parse): Promise<Parsed> {
  const entries = [...archive.members].filter(([name]) => !/^__MACOSX\/|(^|\/)(\.DS_Store|\._[^/]*)$/.test(name));
  const explain = (error: unknown): string => `[${messageOf(error)}]`;
  const members: Member[] = [];
  const listing: string[] = [];
  const texts: string[] = [];
  const unread: string[] = [];
  let room = MAX_SHOWN_BYTES;
  for (const [name, { size }] of entries) {
    const isWhole = size <= room && texts.length < MAX_SHOWN_MEMBERS;
    const isOpened = !escapes(name) && (isWhole || members.length < MAX_PREVIEWS);
    const text = isOpened ? await memberText(archive, name, isWhole, parse).catch(explain) : null;
    let note = escapes(name) ? "; refused: its path leads out of the archive" : "; not shown below";
    if (isWhole && text !== null) {
      room -= Math.max(size, text.length);
      texts.push(`# ${archive.name}/${name}\n\n${text.trimEnd()}`);
      note = "";
    } else unread.push(name);
    listing.push(`- ${name} (${sizeText(size)}${note})`);
    members.push({ name, size, preview: previewOf(text ?? "", PREVIEW_CHARS) });
  }
  const title = `${kind} ${counted(entries.length, "file")}. One file's path is "${archive.name}/" and its name.`;
  const others = unread.length > 5 ? ` and ${unread.length - 5} more files, marked "not shown below"` : "";
  return {
    markdown: [title, listing.join("\n"), ...texts].join("\n\n"),
    contents: { name: archive.name, title, members },
    unread: unread.length > 0 ? clipped(unread.slice(0, 5).join(", "), 200) + others : undefined,
  };
}

async function memberText(archive: Archive, name: string, isWhole: boolean, parse: Parse): Promise<string | null> {
  const source = { name: `${archive.name}/${name}`, bytes: archive.read(name) };
  const { format } = await detect(source);
  if (["image", "audio", "video", "gzip", "unknown"].includes(format)) return null;
  if (isWhole) return (await parse(source, Infinity)).markdown;
  if (format === "pdf" || source.bytes.length <= MAX_PREVIEWED_BYTES)
    return (await parse(source, PREVIEW_CHARS)).markdown;
  if (format !== "text" && format !== "csv") return null;
  const start = source.bytes.subarray(0, source.bytes.lastIndexOf("\n", PREVIEW_BYTES) + 1 || PREVIEW_BYTES);
  // Its count of rows would be that of the start.
  return (await parse({ ...source, bytes: start }, PREVIEW_CHARS)).markdown.replace(
    /^\d+ rows? below the first.*/m,
    "",
  );
}

/** Each member with an equal share of the room. Of very many, the first few of each type. */
export function overviewOf({ title, members }: Contents, maxChars: number): string {
  const lineOf = ({ name, size }: Member): string => `- ${name} (${sizeText(size)})`;
  const lengthOf = (some: Member[]): number => some.reduce((sum, member) => sum + lineOf(member).length + 1, 0);
  const room = maxChars - title.length - 1;
  const counts = new Map<string, number>();
  const ranks = members.map(({ name }) => {
    const type = extensionOf(name);
    return counts.set(type, (counts.get(type) ?? 0) + 1).get(type) ?? 1;
  });
  let shown = members;
  if (lengthOf(members) > room) {
    for (let most = MAX_PREVIEWS; most > 0 && lengthOf(shown) > room / 3; most--)
      shown = members.filter((_, at) => (ranks[at] ?? 0) <= most);
  }
  const types = [...counts].map(([type, count]) => `${count} ${type || "other"}`).join(", ");
  const more =
    shown === members ? "" : `\n(${members.length - shown.length} are left out. In all: ${clipped(types, 200)}.)`;
  const share = (room - lengthOf(shown) - more.length) / Math.max(shown.filter(({ preview }) => preview).length, 1);
  const lines = shown.map((member) =>
    member.preview && share >= 20
      ? `${lineOf(member)}\n${clipped(member.preview, Math.floor(share) - 1)}`
      : lineOf(member),
  );
  return clipped(`${title}\n${lines.join("\n")}${more}`, maxChars);
}
