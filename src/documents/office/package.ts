import { posix } from "node:path";
import { decodeText } from "../../core/text/decode.js";
import type { Archive } from "../archives/archive.js";
import { descendants, type Element, parseXml, textOf } from "../xml.js";

/** One XML file of an Office file, with what it refers to. */
export interface Part {
  archive: Archive;
  xml: Element;
  relations: Relation[];
}

export interface Relation {
  id: string;
  /** The last word of its type, such as `worksheet` or `image`. */
  type: string;
  /** A member's path, or an outside address. */
  target: string;
}

/** Empty if there is no such part. */
export async function partText(archive: Archive, path: string | undefined): Promise<string> {
  return path && archive.sizes.has(path) ? decodeText(await archive.read(path)) : "";
}

export async function partXml(archive: Archive, path: string | undefined): Promise<Element> {
  return parseXml(await partText(archive, path));
}

export async function openPart(archive: Archive, path: string): Promise<Part> {
  return { archive, xml: await partXml(archive, path), relations: await relationsOf(archive, path) };
}

export function relatedParts({ archive, relations }: Part, type: string): Promise<Part[]> {
  const related = relations.filter((relation) => relation.type === type);
  return Promise.all(related.map(({ target }) => openPart(archive, target)));
}

/** Of the first related part of this type. */
export function relatedText({ archive, relations }: Part, type: string): Promise<string> {
  return partText(archive, targetOfType(relations, type));
}

/** What a part refers to. The package's own relations are those of the path "". */
export async function relationsOf(archive: Archive, path: string): Promise<Relation[]> {
  const folder = posix.dirname(path);
  const xml = await partXml(archive, memberNamed(archive, posix.join(folder, "_rels", `${posix.basename(path)}.rels`)));
  return descendants(xml, "Relationship").map(({ attribs: { Id = "", Type = "", Target = "", TargetMode } }) => ({
    id: Id,
    type: posix.basename(Type),
    target:
      TargetMode === "External"
        ? Target
        : memberNamed(archive, posix.resolve("/", folder, Target.replaceAll("\\", "/")).slice(1)),
  }));
}

/** Office finds a part in any letter case, and with its spaces written either way. */
function memberNamed({ sizes }: Archive, path: string): string {
  const folded = (name: string): string => name.toLowerCase().replaceAll("%20", " ");
  const wanted = folded(path);
  return sizes.has(path) ? path : ([...sizes.keys()].find((name) => folded(name) === wanted) ?? path);
}

export function targetOfType(relations: Relation[], type: string): string | undefined {
  return relations.find((relation) => relation.type === type)?.target;
}

const byId = new WeakMap<Relation[], Map<string, string>>();

/** The target that an element names in `r:id`, or in another attribute of that namespace, whatever its prefix. */
export function targetOf({ relations }: Part, element: Element | undefined, name = "id"): string | undefined {
  const id = Object.entries(element?.attribs ?? {}).find(([key]) => key.endsWith(`:${name}`))?.[1];
  const targets = byId.get(relations) ?? new Map(relations.map((relation) => [relation.id, relation.target]));
  byId.set(relations, targets);
  return targets.get(id ?? "");
}

/** The text of an element's runs. */
export function plainText(parent: Element | undefined): string {
  return descendants(parent, "t").map(textOf).join("");
}

export function paragraphTexts(parent: Element | undefined): string[] {
  return descendants(parent, "p").map(plainText);
}

/** The path that `read_file` takes for a member. An outside address stays as it is. */
export function memberPath({ archive }: Pick<Part, "archive">, target: string): string {
  return archive.sizes.has(target) ? `${archive.name}/${target}` : target;
}
