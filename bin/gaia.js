#!/usr/bin/env node
import { existsSync } from "node:fs";

const main = new URL("../dist/cli/main.js", import.meta.url);
if (existsSync(main)) {
  await import(main.href);
} else {
  process.stderr.write("gaia is not built yet. Run `npm install` in its folder first.\n");
  process.exitCode = 1;
}
