import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { gaia } from "../support/cli.js";
import { tempFolder } from "../support/files.js";

it("a command that is left waiting for a promise that never settles does not exit as a success", async () => {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "stuck.mjs"), "await new Promise(() => {});");
  const { status } = await gaia(["launch", "--dataset", "practice", "--config", "stuck.mjs"], { cwd });
  expect(status).toBe(13);
});
