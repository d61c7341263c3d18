import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../../src/core/process/package.js";
import { announceDataset } from "../../../src/core/sandbox/datasets.js";
import { row, storeRun } from "../../green/store/fixtures.js";
import { until } from "../../support/cli.js";
import { tempFolder } from "../../support/files.js";
import { serve } from "../../support/http.js";
import { node, wrapped } from "./support.js";

function folderOf(files) {
  const folder = tempFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
  return folder;
}

/** An agent that is asked a list of paths, and replies with those that it can read. */
const READER =
  node(`const canRead = (path) => { try { return fs.readFileSync(path).length > 0 } catch { return false } };
  console.log(JSON.stringify(JSON.parse(fs.readFileSync(0)).filter(canRead)))`);

describe.skipIf(process.platform !== "linux").each(["bubblewrap", "landlock"])("a command under %s", (backend) => {
  const confined = (words, options = {}) =>
    wrapped(words, { ...options, env: { GAIA_SANDBOX: backend, ...options.env } });

  it("reads the files on its command line, and none beside them or named in a question", async () => {
    const folder = folderOf({ "agent.cfg": "x", "flagged.cfg": "x", "other.txt": "x" });
    const [named, flagged, other] = ["agent.cfg", "flagged.cfg", "other.txt"].map((name) => join(folder, name));
    const { seen, profile } = await confined([...READER, "agent.cfg", `--with=${flagged}`], { folder });
    const parent = `/proc/${process.pid}/environ`;
    expect(await seen(JSON.stringify([named, flagged, other, parent]))).toEqual([named, flagged]);
    expect(profile.facts.sandbox).toBe(backend);
    await expect((await confined(["cat", "{prompt}"])).ask(other)).rejects.toThrow(`add --allow ${other}`);
  });

  it.each([5, 2100])("sees no keys, dataset, run or Hub cache in an allowed folder of %i files", async (count) => {
    const secrets = {
      ".env": "KEY=1",
      "deep/.env.local": "KEY=1",
      "keys.txt": "KEY=1",
      ".git/objects/ab": "x",
      "data/metadata.jsonl": "{}",
      "data/mine.csv": "id,Question,Final answer\n1,Q?,A",
      "data/mine.json": '[{"prompt": "Q?", "target": "A"}]',
      "data/odd.xlsx": "x",
      "hf/hub/models--a/blobs/1": "x",
      "copy/datasets--gaia-benchmark--GAIA/blobs/1": "x",
      "node_modules/gaia-agentbeats/practice/2023/answers": "x",
    };
    const open = { "notes.txt": "x", "data/prices.csv": "item,price", ".env.example": "KEY=" };
    const filler = Object.fromEntries(Array.from({ length: count }, (_, at) => [`filler-${at}`, ""]));
    const folder = folderOf({ ...secrets, ...open, ...filler });
    symlinkSync(join(folder, ".env"), join(folder, "link"));
    const env = { HF_HOME: join(folder, "hf"), GAIA_ENV_FILE: join(folder, "keys.txt") };
    const { seen } = await confined([...READER, join(folder, ".env")], {
      env,
      allow: [folder, packagePath("practice")],
    });
    await storeRun([row("a", true)], { dir: join(folder, "deep/later") });
    onTestFinished((await announceDataset(join(folder, "data/odd.xlsx"))).close);
    const inside = (names) => names.map((name) => join(folder, name));
    const tried = [...Object.keys({ ...secrets, ...open }), "link", "deep/later/tasks.jsonl"];
    const practice = packagePath("practice/2023/validation/metadata.jsonl");
    expect(await seen(JSON.stringify([...inside(tried), practice]))).toEqual(inside(Object.keys(open)));
  });

  it("cannot read a run's file even by name", async () => {
    const file = join((await storeRun([row("a", true)])).dir, "matrix.jsonl");
    await expect((await confined(["cat", file])).ask()).rejects.toThrow(/belongs to a dataset, a run.*--unconfined/);
  });

  it("has a folder and a home of its own, changes nothing else, and keeps the network", async () => {
    const [folder, { url }] = [folderOf({ "notes.txt": "old" }), await serve(() => ({ from: "afar" }))];
    const script = `set -e; ls -A ~; echo 1 > ~/a; echo 2 > "$TMPDIR/b"; echo 3 > c; chmod +x c; test -x c; cat ~/a "$TMPDIR/b" c
      echo new > ${folder}/notes.txt || true; echo new > ${folder}/more.txt || true; curl -s ${url}`;
    const { ask } = await confined(["bash", "-c", script], { allow: [folder], env: { HOME: folder } });
    for (const _ of [1, 2]) expect((await ask()).reply).toBe('1\n2\n3\n{"from":"afar"}');
    expect([readdirSync(folder), readFileSync(join(folder, "notes.txt"), "utf8")]).toEqual([["notes.txt"], "old"]);
  });

  it("finds its own installation, also when a shell starts it", async () => {
    const folder = folderOf({
      "node_modules/my-agent/cli.js": '#!/usr/bin/env node\nconsole.log(require("helper"), process.argv[2])',
      "node_modules/helper/index.js": 'module.exports = "helped"',
      "bin/.keep": "",
    });
    symlinkSync("../node_modules/my-agent/cli.js", join(folder, "bin/my-agent"));
    const env = { PATH: `${join(folder, "bin")}:${process.env.PATH}` };
    for (const words of [["my-agent"], ["sh", "-c", 'my-agent "$1"', "sh"]])
      expect((await (await confined([...words, "{prompt}"], { env })).ask("Q?")).reply).toBe("helped Q?\n");
  });

  it("leaves no process behind when it is cancelled", async () => {
    const seconds = `600.${process.pid}`;
    const { ask } = await confined(["sh", "-c", `setsid sleep ${seconds} & wait`]);
    const commandOf = (pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, "utf8");
      } catch {
        return "";
      }
    };
    const sleeps = () => readdirSync("/proc").some((pid) => commandOf(pid) === `sleep\0${seconds}\0`);
    const stop = new AbortController();
    const asked = ask("Q?", { signal: stop.signal }).catch(() => {});
    await until(sleeps);
    stop.abort();
    await Promise.all([asked, until(() => !sleeps())]);
  });
});

describe("where nothing can confine a command", () => {
  const env = { GAIA_PYTHON: "/no/such/python" };

  it("it is refused, unless it is to run unconfined, which is recorded", async () => {
    await expect(wrapped(["echo"], { env })).rejects.toThrow(/cannot be confined.*GAIA_PYTHON.*--unconfined/);
    expect((await wrapped(["echo"], { env, unconfined: true })).profile.facts.sandbox).toBe("none");
  });

  it("GAIA_SANDBOX=none does not stand for --unconfined", async () => {
    expect((await wrapped(["echo"], { env: { GAIA_SANDBOX: "none" } })).profile.facts.sandbox).not.toBe("none");
  });
});

it.each([
  ["missing", /no such file or folder/],
  ["/", /other processes/],
])("--allow %s is refused", async (path, message) => {
  await expect(wrapped(["echo"], { allow: [path] })).rejects.toThrow(message);
});
