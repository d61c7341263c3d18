import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve, sep } from "node:path";

/** The full path of the first of these programs that is on the PATH. A name with a slash is taken as a path. */
export function which({ variables }: { variables: { PATH?: string } }, ...names: string[]): string | undefined {
  const folders = (variables.PATH ?? "").split(delimiter).filter(Boolean);
  const endings = process.platform === "win32" ? [".exe", ".cmd", ""] : [""];
  const isPath = (name: string): boolean => name.includes("/") || name.includes(sep);
  return names
    .flatMap((name) => (isPath(name) ? [resolve(name)] : folders.map((folder) => resolve(folder, name))))
    .flatMap((path) => endings.map((ending) => path + ending))
    .find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
