import { execFile } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Command } from "commander";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import { packagePath, packageVersion } from "../../core/process/package.js";
import { makeScratchFolder } from "../../core/process/scratch.js";
import { shellWord } from "../../core/text/terminal-text.js";
import { writeFailure } from "../../green/store/files.js";
import { print } from "../output.js";

export function register(program: Command): void {
  program
    .command("init")
    .description("start a project of your own on our agent; it overwrites nothing")
    .argument("<dir>", "the project's folder")
    .option("--package <spec>", "where npm gets gaia-agentbeats, such as a git URL (default: a copy of this one)")
    .action(init);
}

async function init(dir: string, { package: spec }: { package?: string }): Promise<void> {
  const files = templateFiles();
  const copy = `vendor/gaia-agentbeats-${packageVersion()}.tgz`;
  const isNew = !existsSync(join(dir, "package.json"));
  // A copy also installs in the project's image and workflow, where this folder is not.
  if (isNew && !spec) files.set(copy, await packedCopy());
  const manifest = JSON.parse(String(files.get("package.json")));
  const name =
    basename(resolve(dir))
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "-")
      .replace(/^-|-$/g, "") || manifest.name;
  const dependencies = { "gaia-agentbeats": spec ?? `file:${copy}` };
  files.set("package.json", `${JSON.stringify({ ...manifest, name, dependencies }, null, 2)}\n`);

  for (const [file, content] of files) print(`${writeNew(join(dir, file), content) ? "Wrote" : "Kept your"} ${file}`);
  const next = isNew ? "npm install && npm start" : `npx ${manifest.scripts.start}`;
  print(`\nPut a model's key in .env, and then: cd ${shellWord(dir)} && ${next}`);
}

/** A leading `_` stands for a dot, since npm leaves some such files out of a package. */
function templateFiles(): Map<string, string | Buffer> {
  const folder = packagePath("assets/project");
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return new Map(files.map((name) => [name.replace(/^_/, "."), readFileSync(join(folder, name))]));
}

async function packedCopy(): Promise<Buffer> {
  const cwd = await makeScratchFolder("pack");
  const shell = process.platform === "win32";
  const source = shell ? `"${packagePath("")}"` : packagePath("");
  try {
    await promisify(execFile)("npm", ["pack", "--ignore-scripts", "--silent", source], { cwd, shell });
    return readFileSync(join(cwd, `gaia-agentbeats-${packageVersion()}.tgz`));
  } catch (error) {
    throw new GaiaError(`npm could not pack a copy of gaia-agentbeats, so give --package. ${messageOf(error)}`);
  }
}

function writeNew(path: string, content: string | Buffer): boolean {
  try {
    mkdirSync(dirname(path), { recursive: true });
    if (lstatSync(path, { throwIfNoEntry: false })) return false;
    writeFileSync(path, content, { flag: "wx" });
    return true;
  } catch (error) {
    throw writeFailure(path, error);
  }
}
