import { closeSync, existsSync, openSync, readFileSync, readSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { which } from "../process/which.js";

/** Never a whole prefix, which can be the project's folder or the home folder. */
const PREFIX_PARTS = ["bin", "lib", "lib64", "libexec", "ssl", "pyvenv.cfg", "share/zoneinfo"];
const MAX_INTERPRETERS = 4;

/** What a program needs beside the system: itself, its libraries, and the same for the interpreter on its `#!` line. */
export function installationOf(program: string, PATH: string | undefined, depth = 0): string[] {
  const real = realpathSync(program);
  const named = depth < MAX_INTERPRETERS ? interpreterWords(real) : [];
  const interpreters = named.flatMap((name) => which({ variables: { PATH } }, name) ?? []);
  return [
    program,
    ...[program, real].flatMap(librariesBeside),
    ...interpreters.flatMap((interpreter) => installationOf(interpreter, PATH, depth + 1)),
  ];
}

/** Where Node looks for a script's packages and for its kind of module. */
export function packagesOf(script: string): string[] {
  const folder = dirname(script);
  if (folder === script) return [];
  return [join(folder, "node_modules"), join(folder, "package.json"), ...packagesOf(folder)].filter(existsSync);
}

export function interpreterWords(file: string): string[] {
  try {
    const [handle, head] = [openSync(file, "r"), Buffer.alloc(512)];
    readSync(handle, head);
    closeSync(handle);
    return /^#!([^\n\0]*)/.exec(head.toString())?.[1]?.trim().split(/\s+/) ?? [];
  } catch {
    return [];
  }
}

function librariesBeside(program: string): string[] {
  const packages = program.indexOf("/node_modules/");
  if (packages >= 0) return [join(program.slice(0, packages), "node_modules")];
  if (/\.[cm]?[jt]s$/.test(program)) return packagesOf(program);
  const [folder, prefix] = [basename(dirname(program)), dirname(dirname(program))];
  // A version manager's shim, such as pyenv's, runs any version beside it.
  if (folder === "shims") return [prefix];
  if (folder !== "bin" && folder !== "sbin") return [];
  return [prefix, ...basePrefix(prefix)].flatMap((each) => PREFIX_PARTS.map((part) => join(each, part)));
}

/** The Python from which a virtual environment was made. */
function basePrefix(prefix: string): string[] {
  const config = join(prefix, "pyvenv.cfg");
  const home = existsSync(config) && /^home ?= ?(.+)$/m.exec(readFileSync(config, "utf8"))?.[1];
  return home ? [dirname(home.trim())] : [];
}
