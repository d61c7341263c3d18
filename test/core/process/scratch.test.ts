import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, it } from "vitest";
import { removeFolder, scratchRoot, sweepScratch } from "../../../src/core/process/scratch.js";
import { openWorkspace } from "../../../src/purple/tools/workspace.js";
import { importableUrl } from "../../support/bundle.js";
import { tempFolder } from "../../support/files.js";

describe("removing a folder", () => {
  it.skipIf(process.platform === "win32")("works past the longest path, and follows no link", async () => {
    const [workspace, outside] = [await openWorkspace([]), tempFolder()];
    mkdirSync(join(outside, "kept"));
    symlinkSync(outside, join(workspace.folder, "link"));
    const nest = `for (let n = 0; n < 90; n++) { fs.mkdirSync("x".repeat(60)); process.chdir("x".repeat(60)); }
      fs.writeFileSync("file", ""); fs.chmodSync(".", 0);`;
    execFileSync(process.execPath, ["-e", nest], { cwd: workspace.folder });
    await workspace.close();
    expect([existsSync(workspace.folder), readdirSync(outside)]).toEqual([false, ["kept"]]);
  });

  it("does not reject when it cannot be done", async () => {
    await expect(removeFolder("no\0path")).resolves.toBeUndefined();
  });
});

describe("the sweep", () => {
  const deadPid = spawnSync("true").pid || 4_194_000;

  it("goes by the pid in its own namespace, and by age in any other", async () => {
    const [parent, own] = [tempFolder(), basename(await scratchRoot()).split("-")[2]];
    const folders = [
      { name: `${own}-${process.pid}-alive`, days: 9, kept: true },
      { name: `${own}-${deadPid}-dead`, days: 0, kept: false },
      { name: `n0-${deadPid}-container`, days: 0, kept: true },
      { name: `n0-${process.pid}-abandoned`, days: 2, kept: false },
      { name: `${deadPid}-unknown`, days: 0, kept: true },
      { name: `${deadPid}-old`, days: 2, kept: false },
    ];
    for (const { name, days } of folders) {
      const [path, time] = [join(parent, `gaia-scratch-${name}`), Date.now() / 1000 - days * 86_400];
      mkdirSync(path);
      writeFileSync(join(path, "file"), "");
      utimesSync(path, time, time);
    }
    await sweepScratch(parent);
    const kept = folders.filter((folder) => folder.kept).map(({ name }) => `gaia-scratch-${name}`);
    expect(readdirSync(parent).sort()).toEqual(kept.sort());
  });

  const unshare = ["--map-root-user", "--pid", "--fork", "--mount-proc"];
  const canUnshare = spawnSync("unshare", [...unshare, "true"]).status === 0;

  it.skipIf(!canUnshare)("spares a live process's folder when it runs in another PID namespace", async () => {
    const parent = tempFolder();
    const live = join(parent, basename(await scratchRoot()));
    mkdirSync(live);
    const module = importableUrl("core/process/scratch.js");
    const script = `import("${module}").then(({ sweepScratch }) => sweepScratch(process.argv[1]))`;
    execFileSync("unshare", [...unshare, process.execPath, "-e", script, parent]);
    expect(existsSync(live)).toBe(true);
  });
});
