import { execSync } from "node:child_process";

/** Every finished run writes a report, which holds the viewer's bundle. */
export function setup() {
  execSync("npm run --silent bundle", { stdio: "inherit" });
}
