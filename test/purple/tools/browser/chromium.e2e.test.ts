import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { isAlive } from "../../../../src/core/process/scratch.js";
import { checkBrowser } from "../../../../src/purple/tools/browser/check.js";
import { importableUrl } from "../../../support/bundle.js";
import { until } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { purpleOf } from "../../../support/settings.js";
import { browse, chromium, machine, recorder, site } from "./support.js";

/** In a container without an init process, an orphan that has ended stays a zombie. */
function hasEnded(pid) {
  const stat = `/proc/${pid}/stat`;
  return !isAlive(pid) || (existsSync(stat) && /\) Z /.test(readFileSync(stat, "utf8")));
}

describe.skipIf(!chromium || process.platform === "win32")("the Chromium process", () => {
  it("starts on first use, without keys, serves every attempt, and is replaced after a crash", async () => {
    const web = await site({ "/": "<p>Here" });
    const { program, pids, env: seen } = recorder();
    const env = { GAIA_CHROMIUM: program, OPENAI_API_KEY: "sk-invented-12345" };
    const attempts = [await browse([web], { env }), await browse([web], { env })];
    expect(pids()).toEqual([]);
    await Promise.all(attempts.map(({ open }) => open(web.url)));
    expect(pids()).toHaveLength(1);
    expect(seen()).not.toContain("sk-invented");

    process.kill(pids()[0], "SIGKILL");
    expect(await until(() => attempts[0].open(web.url))).toContain("Here");
    expect(pids()).toHaveLength(2);
  });

  it("is gone after the check, which reports its version", async () => {
    const { program, pids } = recorder();
    const [check] = await checkBrowser(purpleOf({ ...machine, GAIA_CHROMIUM: program }));
    expect(check.detail).toMatch(/^Chromium \d+\./);
    expect(pids().every(hasEnded)).toBe(true);
  });

  it("ends, and leaves no temporary folder, when its parent is killed", async ({ onTestFinished }) => {
    const TMPDIR = tempFolder();
    const { program, pids } = recorder();
    const script = `const { ChromiumLease } = await import("${importableUrl("purple/tools/browser/chromium.js")}");
      await (await new ChromiumLease(process.argv[1], { variables: process.env }).get()).browser.newPage();
      console.log("up");`;
    const parent = spawn(process.execPath, ["--input-type=module", "-e", script, program], {
      env: { ...process.env, TMPDIR },
    });
    onTestFinished(() => parent.kill("SIGKILL"));
    await once(parent.stdout, "data");
    expect(hasEnded(pids().at(-1))).toBe(false);
    expect(readdirSync(TMPDIR)).not.toEqual([]);
    parent.kill("SIGKILL");
    await until(() => pids().every(hasEnded));
    await until(
      () => readdirSync(TMPDIR).length === 0,
      () => `an empty folder, not ${readdirSync(TMPDIR)}`,
    );
  });
});
