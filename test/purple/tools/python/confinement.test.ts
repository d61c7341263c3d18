import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../../../src/core/process/package.js";
import { importableUrl } from "../../../support/bundle.js";
import { until } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { serve } from "../../../support/http.js";
import { toolContext } from "../../../support/tools.js";
import { available, baseEnv, daemon, processesWith, realPython, startPython } from "./support.js";

const secret = "dummy-secret-0123456789";
const refused = /PermissionError|FileNotFoundError|Read-only file system/;

function plant(...parts) {
  const path = join(...parts);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, secret, { mode: 0o600 });
  return path;
}

function bystander() {
  const child = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { env: { DUMMY_KEY: secret } });
  onTestFinished(() => child.kill());
  return child;
}

for (const [backend, works] of Object.entries(available)) {
  const start = (env, options) => startPython({ GAIA_SANDBOX: backend, ...env }, options);

  describe.skipIf(!works)(`under ${backend}`, () => {
    it("code reads attachments, writes files, and runs programs and threads", async () => {
      const { run, context, offer } = await start({}, { files: { "a.txt": "7 8" } });
      expect(offer.facts).toEqual({ sandbox: backend });
      const code = `
import asyncio, concurrent.futures, os, pathlib, shutil, subprocess, sys, tempfile
os.mkdir("out"); shutil.copy2("a.txt", "out/b.txt"); pathlib.Path("touched").touch()
tempfile.NamedTemporaryFile().write(b"x"); asyncio.run(asyncio.sleep(0))
subprocess.run([sys.executable, "-c", "print('from a child')"])
sum(concurrent.futures.ThreadPoolExecutor(2).map(int, open("out/b.txt").read().split())), sorted(os.listdir())`;
      expect(await run(code)).toBe("from a child\n(15, ['a.txt', 'out', 'touched'])");
      expect(readFileSync(join(context.workspace.folder, "out/b.txt"), "utf8")).toBe("7 8");
    });

    it("code cannot read the project, the home folder, the Hub cache or another task, even from a venv among them", async () => {
      const home = tempFolder();
      const project = join(home, "project");
      execFileSync(realPython, ["-m", "venv", "--without-pip", project]);
      const venv = (code) => execFileSync(join(project, "bin/python"), ["-c", code], { encoding: "utf8" }).trim();
      const packages = venv("import site; print(site.getsitepackages()[0])");
      writeFileSync(join(packages, "chess.py"), "squares = 64");
      writeFileSync(join(packages, "editable.pth"), project);
      const other = await toolContext({ files: { "theirs.txt": secret } });
      const files = [
        plant(project, ".env"),
        plant(project, "runs/one/tasks.jsonl"),
        plant(project, "bin/deploy.sh"),
        plant(home, ".cache/huggingface/token"),
        plant(packages, "vendor/hub-cache/gold.txt"),
        join(other.workspace.folder, "theirs.txt"),
        packagePath("package.json"),
      ];
      const { run, offer } = await start({
        GAIA_PYTHON: project,
        HOME: home,
        HF_HOME: join(packages, "vendor/hub-cache"),
      });
      expect(offer.tool.description).toContain("Has chess.");
      expect(await run("import chess, os; chess.squares")).toBe("64");
      for (const [at, file] of files.entries()) {
        expect(await run(`open("${file}").read()`)).toMatch(refused);
        expect(await run(`os.symlink("${file}", "link${at}"); open("link${at}").read()`)).toMatch(refused);
      }
    });

    it("code cannot change a file outside its folder", async () => {
      const file = plant(tempFolder(), "precious.txt");
      const before = statSync(file);
      const { run } = await start();
      await run(`import os; path = "${file}"`);
      const attempts = ["open(path, 'w')", "os.remove(path)", "os.truncate(path, 0)", "os.chmod(path, 0o777)"];
      for (const code of [...attempts, "os.utime(path, (1, 1))", "open(path + '.new', 'w')"]) await run(code);
      expect(statSync(file)).toMatchObject({ size: before.size, mode: before.mode, mtimeMs: before.mtimeMs });
      expect(existsSync(`${file}.new`)).toBe(false);
    });

    it("code sees no key, and cannot read or signal another process", async () => {
      const other = bystander();
      const { run } = await start({ OPENAI_API_KEY: secret, HF_TOKEN: secret });
      const variables = await run("import os; dict(os.environ)");
      expect(variables).toContain("TMPDIR");
      expect(variables).not.toContain(secret);
      expect(await run(`open("/proc/${other.pid}/environ").read()`)).toMatch(refused);
      expect(await run(`os.kill(${other.pid}, 15)`)).toMatch(/PermissionError|ProcessLookupError/);
    });

    it("code reaches neither a loopback port nor a Unix socket", async () => {
      const server = await serve(() => ({ secret }));
      const path = join(tempFolder(), "s");
      const unix = createServer((socket) => socket.end()).listen(path);
      onTestFinished(() => unix.close());
      const { run } = await start();
      const fetched = await run(`import socket, urllib.request; urllib.request.urlopen("${server.url}").read()`);
      expect(fetched).toContain("cannot use the network");
      expect(await run(`socket.socket(socket.AF_UNIX).connect("${path}")`)).toMatch(refused);
      expect(server.requests).toEqual([]);
    });

    it("too large an allocation or file is an error that keeps the variables", async () => {
      const { run } = await start({ GAIA_PYTHON_MEMORY_MB: "128", GAIA_PYTHON_FILE_MB: "1" });
      expect(await run("kept = 5; bytearray(200 << 20)")).toMatch(/MemoryError\n.*Variables are kept/);
      expect(await run("open('big', 'wb').write(bytes(2 << 20))")).toContain("File too large");
      expect(await run("kept")).toBe("5");
    });

    it("memory and processes are counted over all of the code's processes", async () => {
      const { run } = await start({ GAIA_PYTHON_MEMORY_MB: "256" });
      const forks = (count, work) =>
        `import os, time\nfor _ in range(${count}):\n  if os.fork() == 0: ${work}; time.sleep(50); os._exit(0)\ntime.sleep(50)`;
      expect(await run(forks(3, "held = b'x' * (100 << 20)"))).toMatch(
        /more than 256 MB.*variables and imports are lost/,
      );
      expect(await run(forks(70, "pass"))).toContain("more than 64 processes");
      expect(await run("1 + 1")).toBe("2");
    });

    it.each([
      ["named files", "for n in range(5): open(f'f{n}', 'wb').write(bytes(900_000))"],
      [
        "deleted files that are still open",
        "held = [tempfile.TemporaryFile() for _ in range(5)]\nfor f in held: f.write(bytes(900_000))",
      ],
    ])("%s count against the cap on all files", async (_, code) => {
      const { run } = await start({ GAIA_PYTHON_MEMORY_MB: "128", GAIA_PYTHON_FILE_MB: "1" });
      expect(await run(`import tempfile, time\n${code}\ntime.sleep(50)`)).toContain("more than 2 MB of files");
    });

    it("limits hold for work that wakes between calls", async () => {
      const { run, context } = await start({ GAIA_PYTHON_MEMORY_MB: "256" });
      const work =
        "def work():\n  time.sleep(0.4)\n  for _ in range(70):\n    if os.fork() == 0: time.sleep(50); os._exit(0)";
      await run(`import os, threading, time\n${work}\nthreading.Thread(target=work).start()`);
      await until(() => processesWith(context.workspace.folder).length === 0);
    });

    it("a crash says that the variables are lost, and the next call works", async () => {
      const { run } = await start();
      const crashed = await run("import ctypes; x = 1; print('before'); ctypes.string_at(0)");
      expect(crashed).toBe("before\nPython crashed (SIGSEGV). Its variables and imports are lost; files are kept.");
      expect(await run("x")).toContain("NameError");
    });

    it("an abort ends the code and what it started", async () => {
      const [tag, controller] = [randomUUID(), new AbortController()];
      const { run } = await start({}, { signal: controller.signal });
      const running = run(`${daemon(tag)}time.sleep(100)`);
      await until(() => processesWith(tag).length === 1);
      controller.abort(new Error("cancelled"));
      await expect(running).rejects.toThrow("cancelled");
      await until(() => processesWith(tag).length === 0);
    });

    it("closing the workspace ends what the code left running", async () => {
      const tag = randomUUID();
      const { run, context } = await start();
      await run(daemon(tag));
      await until(() => processesWith(tag).length === 1);
      await context.workspace.close();
      await until(() => processesWith(tag).length + processesWith(context.workspace.folder).length === 0);
    });

    it("nothing outlives an agent that is killed with SIGKILL", async () => {
      const [tag, folder] = [randomUUID(), tempFolder()];
      const module = (path) => JSON.stringify(importableUrl(`purple/tools/${path}`));
      const script = `
        const { readPurpleSettings } = await import(${module("../../core/settings/settings.js")});
        const { tool } = await (await import(${module("python/tool.js")})).python({ settings: readPurpleSettings(process.env) });
        const workspace = await (await import(${module("workspace.js")})).openWorkspace([]);
        const { openAttempt } = await import(${module("../../core/attempt/context.js")});
        await tool.run({ code: process.env.CODE }, { workspace, maxChars: 999, ...openAttempt() });`;
      const env = { ...baseEnv, GAIA_SANDBOX: backend, TMPDIR: folder, CODE: `${daemon(tag)}time.sleep(100)` };
      const agent = spawn(process.execPath, ["--input-type=module", "-e", script], { env });
      onTestFinished(() => agent.kill());
      await until(() => processesWith(tag).length === 1);
      agent.kill("SIGKILL");
      await until(() => processesWith(tag).length + processesWith(folder).length === 0);
    });
  });
}
