import { strToU8, unzipSync, zipSync } from "fflate";
import { documentToMarkdown } from "../../src/documents/index.js";
import { fixture } from "../purple/tools/files/support.js";

/** Parses in this process, which is far quicker than through a reader. */
export async function markdownOf(path, content = fixture(path)) {
  return (await documentToMarkdown({ name: path.split("/").at(-1), bytes: Buffer.from(content) })).markdown;
}

export const zipOf = (members) =>
  zipSync(
    Object.fromEntries(
      Object.entries(members).map(([name, content]) => [
        name,
        typeof content === "string" ? strToU8(content) : content,
      ]),
    ),
    { level: 0 },
  );

/** A fixture with some members replaced. A function gets the member's text. */
export function edited(path, changes) {
  const members = unzipSync(fixture(path));
  for (const [name, change] of Object.entries(changes)) {
    members[name] = typeof change === "function" ? change(Buffer.from(members[name]).toString()) : change;
  }
  return zipOf(members);
}

/** `targets` maps each type, which is also the relation's id, to a path or an address. */
export const relationsXml = (targets) =>
  `<Relationships>${Object.entries(targets)
    .map(
      ([type, target]) =>
        `<Relationship Id="${type}" Type="x/${type}" Target="${target}" ${target.includes(":") ? 'TargetMode="External"' : ""}/>`,
    )
    .join("")}</Relationships>`;

/** An Office file whose main part is in no usual folder. `parts` maps each type of relation to that part's XML. */
export const officeFile = (main, parts = {}, others = {}) =>
  zipOf({
    "_rels/.rels": relationsXml({ officeDocument: "main.xml" }),
    "main.xml": main,
    "_rels/main.xml.rels": relationsXml(Object.fromEntries(Object.keys(parts).map((type) => [type, `${type}.xml`]))),
    ...Object.fromEntries(Object.entries(parts).map(([type, xml]) => [`${type}.xml`, xml])),
    ...others,
  });
