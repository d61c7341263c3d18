import { execFile } from "node:child_process";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { dataset } from "../support/dataset.js";
import { scriptedModel } from "../support/model.js";
import { arena, notLinux, seeded, soundReply } from "./support.js";

/** A limit on the size of files fails a write partway, as a full disk does, and needs no root. */
function launchWithin(kilobytes, run) {
  const command = [process.execPath, packagePath("bin/gaia.js"), ...run.launchArguments];
  const options = { cwd: run.cwd, env: { PATH: process.env.PATH, HOME: run.cwd, HF_HUB_OFFLINE: "1", ...run.env } };
  return new Promise((resolve) =>
    execFile("sh", ["-c", `ulimit -f ${kilobytes * 2} && exec "$@"`, "sh", ...command], options, (error, _, stderr) =>
      resolve({ status: error?.code ?? 0, stderr }),
    ),
  );
}

describe.skipIf(notLinux)("a disk that fills", () => {
  it("stops the run under its rows, and the run goes on when there is room", async () => {
    const model = await scriptedModel(soundReply);
    const run = arena(40, model.env);
    const { status, stderr } = await launchWithin(seeded(1, 8, 12)[0], run);
    expect([status, stderr]).toEqual([3, expect.stringMatching(/Cannot write.*--resume/)]);
    expect(run.rows().length).toBeGreaterThan(0);
    await run.expectNothingLeft();
    await run.expectResumeToFinish();
    run.expectOneRowEach();
  });

  it("stops the run under an attachment, rather than fail every task", async () => {
    const model = await scriptedModel(soundReply);
    const tasks = dataset(12, (index) => (index > 0 ? { file_name: "notes.txt" } : {}), {
      "notes.txt": "word ".repeat(100_000),
    });
    const run = arena(12, model.env, tasks);
    const { status, stderr } = await launchWithin(400, run);
    expect([status, stderr]).toEqual([3, expect.stringMatching(/no room.*TMPDIR.*\n.*--resume/)]);
    await run.expectNothingLeft();
    await run.expectResumeToFinish();
  });
});
