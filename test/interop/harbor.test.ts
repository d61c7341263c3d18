import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { readRun } from "../../src/green/store/reader.js";
import { tracedRun } from "../green/interchange/export/support.js";
import { failure, row, step, storeRun } from "../green/store/fixtures.js";
import { gaia } from "../support/cli.js";
import { tempFolder } from "../support/files.js";
import { sampleRun } from "../viewer/support.js";
import { jsonFrom, python, tools } from "./tools.js";

const oddEvents = [
  step(1, "x", {}, "\ud83d")[1],
  { type: "thread", thread: "t", action: "close", text: "", mentions: [] },
];

describe.skipIf(!tools)("Harbor's validator", () => {
  async function exported({ dir }) {
    const out = tempFolder();
    expect((await gaia(["export", dir, "--format", "atif", "--out", out])).status).toBe(0);
    return out;
  }
  const errorsIn = (dir) => jsonFrom(python("harbor", "validate_atif.py", dir));

  it.each([
    ["our agent, with images, a nudge and a broken call", async () => (await tracedRun()).run],
    ["a team", sampleRun],
    ["release 0.1.0", () => readRun(packagePath("test/fixtures/release-1/finished"))],
    [
      "attempts with no trace or an odd one",
      () => storeRun([failure("a/b", "error"), row("c", true), row("d", true)], { traces: { c: oddEvents } }),
    ],
  ])("accepts the export of %s", async (_, makeRun) => {
    const run = await makeRun();
    expect(await errorsIn(await exported(run))).toEqual(run.rows.map(() => []));
  });

  it("refuses an export whose images were removed", async () => {
    const dir = await exported((await tracedRun()).run);
    rmSync(join(dir, "images"), { recursive: true });
    expect((await errorsIn(dir)).flat().join()).toContain("images/");
  });
});
