import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** These ask only that their notice goes with each copy. */
const PERMISSIVE = /^(MIT|ISC|Apache-2\.0|BSD-[23]-Clause|0BSD|MIT-0|BlueOak-1\.0\.0|Zlib|Unlicense|CC0-1\.0)$/;

/** The notices of the packages that these files belong to. It refuses a package that may not be bundled. */
export function licensesOf(files: string[]): string {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return [...folders]
    .sort()
    .map(noticeOf)
    .join(`\n\n${"-".repeat(80)}\n\n`);
}

function noticeOf(folder: string): string {
  const { name, version, license = "", author = "" } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const choices = String(license).replace(/[()]/g, "").split(" OR ");
  if (!choices.some((choice) => choice.split(" AND ").every((each) => PERMISSIVE.test(each))))
    throw new Error(`${name} has the license "${license}", so it is not bundled. List what needs it in dependencies.`);
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`${name} ${version} (${license}) ${author.name ?? author}`.trim(), ...texts].join("\n\n");
}
