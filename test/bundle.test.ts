import { expect, it } from "vitest";
import { withSharedShapes } from "../scripts/spreads.js";

it("the bundler starts an object with an empty spread only where more follows its first spread", () => {
  const untouched =
    'const { ...rest } = a, copy = { ...a }, late = { x, ...a }, text = "é{ ...a, b }", list = [...a, b];';
  expect(withSharedShapes(untouched)).toBe(untouched);
  expect(withSharedShapes('f("😀", { ...g({ ...a, b }), c });')).toBe(
    'f("😀", { ...null,...g({ ...null,...a, b }), c });',
  );
});
