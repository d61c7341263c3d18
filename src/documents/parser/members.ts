import { posix } from "node:path";
import { GaiaError } from "../../core/contract/errors.js";
import { type Archive, gunzipped, openTar } from "../archives/archive.js";
import { openZip } from "../archives/zip.js";
import { detect } from "../detect.js";
import { checkFileSize } from "../limits.js";
import type { Source } from "../source.js";

/** The member at this path, which may lead through archives within the archive. */
export async function extractMember(source: Source, path: string): Promise<Source> {
  const archive = await membersOf(source);
  if (!archive) throw new GaiaError(`${source.name} is not an archive, so it has no ${path}.`);
  const names = [...archive.members.keys()];
  const folded = (name: string): string => posix.basename(name).normalize().toLowerCase();
  const alike = names.filter((name) => folded(name) === folded(path));
  const exact = names.find((name) => name === path) ?? names.find((name) => path.startsWith(`${name}/`));
  const member = exact ?? (alike.length === 1 ? alike[0] : undefined);
  if (member === undefined) {
    const more = names.length > 40 ? ", …" : "";
    throw new GaiaError(`${source.name} has no member "${path}". Its members: ${names.slice(0, 40).join(", ")}${more}`);
  }
  const name = `${source.name}/${member}`;
  checkFileSize(name, archive.members.get(member)?.size ?? 0);
  const inner = { name, bytes: archive.read(member) };
  return exact && exact !== path ? extractMember(inner, path.slice(member.length + 1)) : inner;
}

async function membersOf(source: Source): Promise<Archive | undefined> {
  const { format } = await detect(source);
  if (format === "zip") return openZip(source);
  if (format === "tar") return openTar(source);
  if (format === "gzip") return membersOf({ ...gunzipped(source), name: source.name });
  if (format === "email") return (await import("../formats/email.js")).emailMembers(source);
  const kind = format === "compound" ? (await import("../office/compound.js")).openCompound(source).kind : format;
  if (kind !== "doc" && kind !== "ppt" && kind !== "rtf") return undefined;
  return (await import("../formats/document.js")).documentAssets(source, kind);
}
