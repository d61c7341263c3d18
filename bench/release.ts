import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../src/core/process/package.js";

/** The commit of release 0.2.0. */
export const RELEASE = "5c267f0";

/** The `gaia` command of that release, built from this clone's history in a folder that later runs use again. */
export function releasedCommand(): string {
  const folder = join(tmpdir(), `gaia-bench-${RELEASE}`);
  const stamp = join(folder, "built.txt");
  if (!existsSync(stamp)) {
    console.error(`Building ${RELEASE} in ${folder}. A shallow clone needs \`git fetch --unshallow\` first.`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    const run = (program: string, ...args: string[]): unknown =>
      execFileSync(program, args, { cwd: folder, stdio: ["ignore", 2, 2] });
    run("git", "-C", packagePath(""), "archive", "--output", join(folder, "source.tar"), RELEASE);
    run("tar", "-xf", "source.tar");
    // The local model's engine is not used here.
    run("npm", "pkg", "delete", "optionalDependencies");
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund");
    run("npm", "run", "build", "--", "--noCheck");
    writeFileSync(stamp, RELEASE);
  }
  return join(folder, "bin/gaia.js");
}
