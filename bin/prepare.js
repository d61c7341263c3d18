// Builds on `npm install`, on `npm pack` and when installed from a git URL.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const compiler = fileURLToPath(new URL("../node_modules/typescript/bin/tsc", import.meta.url));

// `npx gaia` runs this too, even before the first install, and stays broken afterwards if it fails then.
// Some versions of npm also run it under --ignore-scripts.
const isWanted = process.env.npm_command !== "exec" && process.env.npm_config_ignore_scripts !== "true";
if (isWanted && existsSync(compiler)) {
  // Types are checked by `npm test`.
  process.exitCode = spawnSync("npm run build -- --noCheck", { cwd: root, stdio: "inherit", shell: true }).status ?? 1;
}
