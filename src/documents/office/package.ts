import { posix } from "node:path";
import { once } from "es-toolkit";
import type { Archive } from "../archives/archive.js";
import { descendants, type Element, parseXml, textOf } from "../xml.js";

/** One file within an Office file, or an outside address that one refers to. It is read when it is first needed. */
export class Part {
  readonly xml = once(() => parseXml(this.text()));
  readonly #relations = once(() => relationsOf(this));
  readonly #byId = once(() => new Map(this.#relations()));

  /** The package itself has the path "". `type` is the last word of the relation that led here, such as `worksheet`. */
  constructor(
    readonly archive: Archive,
    readonly path = "",
    readonly type = "",
  ) {}

  get exists(): boolean {
    return this.archive.members.has(this.path);
  }

  get address(): string {
    return this.archive.addressOf(this.path);
  }

  text(): string {
    return this.archive.text(this.path);
  }

  related(...types: string[]): Part[] {
    return this.#relations().flatMap(([, part]) => (types.includes(part.type) ? part : []));
  }

  /** The part that an element names in `r:id`, or in another attribute of that namespace, whatever its prefix. */
  target(element: Element | undefined, name = "id"): Part | undefined {
    const id = Object.entries(element?.attribs ?? {}).find(([key]) => key.endsWith(`:${name}`))?.[1];
    return id === undefined ? undefined : this.#byId().get(id);
  }
}

function relationsOf({ archive, path }: Part): [id: string, part: Part][] {
  const folder = posix.dirname(path);
  const list = archive.text(memberNamed(archive, posix.join(folder, "_rels", `${posix.basename(path)}.rels`)));
  return descendants(parseXml(list), "Relationship").map(({ attribs }) => {
    const { Id = "", Type = "", Target = "", TargetMode } = attribs;
    const inside = posix.resolve("/", folder, Target.replaceAll("\\", "/")).slice(1);
    const target = TargetMode === "External" ? Target : memberNamed(archive, inside);
    return [Id, new Part(archive, target, posix.basename(Type))];
  });
}

/** Office finds a part in any letter case, and with its spaces written either way. */
function memberNamed({ members }: Archive, path: string): string {
  const folded = (name: string): string => name.toLowerCase().replaceAll("%20", " ");
  const wanted = folded(path);
  return members.has(path) ? path : ([...members.keys()].find((name) => folded(name) === wanted) ?? path);
}

export function plainText(parent: Element | undefined): string {
  return descendants(parent, "t").map(textOf).join("");
}

export function paragraphTexts(parent: Element | undefined): string[] {
  return descendants(parent, "p").map(plainText);
}
