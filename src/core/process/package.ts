import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { z } from "zod";

/** A file of this package, such as `dist/cli/main.js` or `assets/…`, whether the caller runs from `src` or `dist`. */
export function packagePath(relative: string): string {
  return fileURLToPath(new URL(`../../../${relative}`, import.meta.url));
}

export function packageVersion(): string {
  return z.object({ version: z.string() }).parse(JSON.parse(readFileSync(packagePath("package.json"), "utf8"))).version;
}
