#!/usr/bin/env node
const { existsSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");

if (existsSync(new URL("../dist/cli/main.cjs", import.meta.url))) {
  createRequire(import.meta.url)("../dist/cli/main.cjs");
} else {
  process.stderr.write("gaia is not built yet. Run `npm install` in its folder first.\n");
  process.exitCode = 1;
}
