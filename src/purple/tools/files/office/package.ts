import { posix } from "node:path";
import { decodeText } from "../../../../core/text/decode.js";
import type { Archive } from "../archives/archive.js";
import { descendants, type Element, parseXml } from "../xml.js";

/** A part of an Office file; empty if there is none. */
export async function partText(archive: Archive, part: string | undefined): Promise<string> {
  return part && archive.sizes.has(part) ? decodeText(await archive.read(part)) : "";
}

export async function partXml(archive: Archive, part: string | undefined): Promise<Element> {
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
  return descendants(xml, "Relationship").map(({ attribs: { Id = "", Type = "", Target = "", TargetMode } }) => ({
    id: Id,
    type: posix.basename(Type),
    target: TargetMode === "External" ? Target : posix.resolve("/", folder, Target).slice(1),
  }));
}

export function targetOfType(relations: Relation[], type: string): string | undefined {
  return relations.find((relation) => relation.type === type)?.target;
}

/** The target that an element names in `r:id`, or in another attribute of that namespace, whatever its prefix. */
export function targetOf(relations: Relation[], attribs: Record<string, string> = {}, name = "id"): string | undefined {
  const id = Object.entries(attribs).find(([key]) => key.endsWith(`:${name}`))?.[1];
  return relations.find((relation) => relation.id === id)?.target;
}
