import { execSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { packagePath } from "../../src/core/process/package.js";

/** Tests start the CLI, its child processes and its workers from `dist`. */
export function setup() {
  execSync("npm run --silent bundle", { stdio: "inherit" });
  return () => rmSync(packagePath("dist/test"), { recursive: true, force: true });
}

/** A URL from which a plain `node` process can import a module of `src`, such as `green/store/folder.js`. */
export function importableUrl(module) {
  const outdir = packagePath(`dist/test/${randomUUID()}`);
  const entry = packagePath(`src/${module.replace(/\.js$/, ".ts")}`);
  // Split, so that a library is still loaded only where it is used.
  buildSync({
    entryPoints: { entry },
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    target: "node20.19",
    format: "esm",
  });
  return pathToFileURL(`${outdir}/entry.mjs`);
}
