import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../../../src/core/process/package.js";
import { isAlive } from "../../../../src/core/process/scratch.js";
import { checkBrowser } from "../../../../src/purple/tools/browser/check.js";
import { pageRenderer } from "../../../../src/purple/tools/browser/render.js";
import { browser } from "../../../../src/purple/tools/browser/tool.js";
import { until } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { purpleOf } from "../../../support/settings.js";
import { modelInfo } from "../../../support/tools.js";
import { browse, chromium, machine, site } from "./support.js";

/** A stand-in for the program that records each start's pid and environment, then runs `rest`. */
function recorder(rest = `exec "${chromium}" "$@"`) {
  const folder = tempFolder();
  const [program, pids, env] = ["chromium", "pids", "env"].map((name) => join(folder, name));
  writeFileSync(program, `#!/bin/sh\necho $$ >> "${pids}"\nenv > "${env}"\n${rest}\n`, { mode: 0o755 });
  return {
    program,
    pids: () => (existsSync(pids) ? readFileSync(pids, "utf8").trim().split("\n").map(Number) : []),
    env: () => readFileSync(env, "utf8"),
  };
}

/** In a container without an init process, an orphan that has ended stays a zombie. */
function hasEnded(pid) {
  const stat = `/proc/${pid}/stat`;
  return !isAlive(pid) || (existsSync(stat) && /\) Z /.test(readFileSync(stat, "utf8")));
}

describe("without a usable Chromium", () => {
  it("the tool is off, the renderer is absent and the check says what to do", async () => {
    const env = { GAIA_CHROMIUM: join(tempFolder(), "nothing") };
    expect(await browser({ settings: purpleOf(env), model: modelInfo })).toEqual({
      off: expect.stringContaining("not a program"),
    });
    expect(pageRenderer(purpleOf(env))).toBeUndefined();
    expect(pageRenderer(purpleOf({ ...machine, GAIA_CHROMIUM: "off" }))).toBeUndefined();
    expect(await checkBrowser(purpleOf(env))).toMatchObject([
      { state: "warn", remedy: expect.stringContaining("path") },
    ]);
  });

  it.skipIf(process.platform === "win32")("the check reports why the program did not start", async () => {
    const { program } = recorder('echo "error while loading shared libraries: libnss3.so" >&2; exit 127');
    const checks = await checkBrowser(purpleOf({ ...machine, GAIA_CHROMIUM: program }));
    expect(checks).toMatchObject([{ state: "warn", detail: expect.stringContaining("did not start") }]);
  });
});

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
    const script = `const { leaseChromium } = await import("${pathToFileURL(packagePath("dist/purple/tools/browser/chromium.js"))}");
      await (await leaseChromium(process.argv[1], { variables: process.env }).get()).browser.newPage();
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
