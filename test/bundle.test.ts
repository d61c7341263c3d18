import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { withSharedShapes } from "../scripts/spreads.js";
import * as library from "../src/index.js";

it("the bundler starts an object with an empty spread only where more follows its first spread", () => {
  const untouched =
    'const { ...rest } = a, copy = { ...a }, late = { x, ...a }, text = "é{ ...a, b }", list = [...a, b];';
  expect(withSharedShapes(untouched)).toBe(untouched);
  expect(withSharedShapes('f("😀", { ...g({ ...a, b }), c });')).toBe(
    'f("😀", { ...null,...g({ ...null,...a, b }), c });',
  );
});

it("the bundled library has the exports of its source", () => {
  const script = 'console.log(Object.keys(await import("gaia-agentbeats")).join())';
  const names = execFileSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" });
  expect(names.trim().split(",").sort()).toEqual(Object.keys(library).sort());
});
