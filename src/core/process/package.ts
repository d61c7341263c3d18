import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(import.meta.url);
const manifest = require.resolve("#package");

/** A file of this package, whether the caller runs from `src` or `dist`. The build makes each script of `dist` named here. */
export function packagePath(relative: string): string {
  return join(manifest, "..", relative);
}

export function packageVersion(): string {
  return require(manifest).version;
}
