import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findSandbox } from "../../../../src/core/sandbox/probe.js";
import { runCalls } from "../../../../src/purple/agent/calls.js";
import { checkSandbox } from "../../../../src/purple/tools/python/check.js";
import { Output } from "../../../../src/purple/tools/python/output.js";
import { pythonTool } from "../../../../src/purple/tools/python/tool.js";
import { until } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { purpleOf } from "../../../support/settings.js";
import { modelInfo, toolContext } from "../../../support/tools.js";
import { available, baseEnv, offerWith, processesWith, realPython, startPython } from "./support.js";

const sandbox = available.bubblewrap || available.landlock ? "auto" : "none";
const start = (env, options) => startPython({ GAIA_SANDBOX: sandbox, ...env }, options);

function pathWithBwrap(script) {
  const folder = tempFolder();
  writeFileSync(join(folder, "bwrap"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return folder;
}

describe.skipIf(!realPython || process.platform === "win32")("the python tool", () => {
  it("works like a notebook, and its worked examples are true", async () => {
    const { run, offer } = await start();
    expect(await run("x = 20")).toBe("No output. Use print() to see a value.");
    expect(await run("import sys\nprint('é😀'); print('err', file=sys.stderr)\nx + 1")).toBe("é😀\nerr\n21");
    expect(await run("len(str(7 ** 10000))")).toBe("8451");
    await run("open('sums.py', 'w').write('print(sum(n * n for n in range(40)))')");
    await run("open('towers.csv', 'w').write('tower,height\\nAlder,41\\nBirch,58')");
    for (const { input, result } of offer.tool.example) expect(await run(input.code)).toBe(result);
  });

  it("keeps tasks apart, and runs one task's calls in order", async () => {
    const { run, offer } = await start();
    expect(await Promise.all([run("import time; time.sleep(0.1); x = 1; x"), run("x + 1")])).toEqual(["1", "2"]);
    expect((await offer.tool.run({ code: "x" }, await toolContext())).text).toContain("NameError");
  });

  it("forgives fences, indentation and escaped line breaks", async () => {
    const { run } = await start();
    for (const code of ["```python\ny = 3\ny\n```", "    y = 3\n    y", "y = 3\\ny", "y = 3\r\ny\r\n"]) {
      expect(await run(code)).toBe("3");
    }
    expect(await run(String.raw`len("a\nb")`)).toBe("3");
  });

  it("shows an error with the model's own line and what to do, and keeps the variables", async () => {
    const { run } = await start({}, { files: { "data.csv": "", "script.py": "value = 9" } });
    const failed = await run("import json\nkept = 1\njson.loads('{')");
    expect(failed).toMatch(/^<call 1>, line 3: json.loads\('{'\)\njson.decoder.JSONDecodeError: [^\n]+$/);
    expect(await run("def f(:")).toContain("SyntaxError");
    expect(await run("open('dta.csv')")).toContain("Files here: data.csv, script.py");
    expect(await run("import not_installed")).toContain("Nothing can be installed");
    expect(await run("input()")).toContain("no input");
    expect(await run("import sys; sys.stdout = None; exit(3)")).toContain("SystemExit: 3");
    expect(await run("import script; kept + script.value")).toBe("10");
  });

  it("counts a call as failed when its code raises or dies, whatever it prints", async () => {
    const { offer, context } = await start();
    const codes = ["print('Error: 1')", "print('so far'); 1 / 0", "exit(0)", "import os; os._exit(7)", "1"];
    const calls = codes.map((code, id) => ({ id: `${id}`, name: "python", arguments: JSON.stringify({ code }) }));
    const events = [];
    await runCalls(calls, [offer.tool], 1, { ...context, emit: (event) => events.push(event) });
    expect(events.map(({ failed }) => failed)).toEqual([false, true, false, true, false]);
    expect(events[1].output).toMatch(/^so far\n.*ZeroDivisionError/s);
  });

  it("stops slow code and keeps the variables", async () => {
    const { run } = await start({ GAIA_PYTHON_TIMEOUT: "0.3" });
    const slow = "import time\nkept = 4\nwhile True:\n  try: time.sleep(1)\n  except Exception: pass";
    expect(await run(slow)).toMatch(/Stopped after 0.3 s. Variables are kept.*background.*threading.Thread/);
    expect(await run("kept")).toBe("4");
  });

  it("lets a thread go on in the background, between calls", async () => {
    const { run, context } = await start();
    const work =
      "def work():\n  while not os.path.exists('go'): time.sleep(0.01)\n  done.append(6 * 7); open('done', 'w')";
    await run(`import os, threading, time\ndone = []\n${work}\nthreading.Thread(target=work).start()`);
    writeFileSync(join(context.workspace.folder, "go"), "");
    await until(() => existsSync(join(context.workspace.folder, "done")));
    expect(await run("done")).toBe("[42]");
  });

  it("kills code that does not stop when asked", async () => {
    const settings = purpleOf({ ...baseEnv, GAIA_SANDBOX: sandbox, GAIA_PYTHON_TIMEOUT: "0.5" });
    const found = { ...(await findSandbox(settings)), graceSeconds: 0.1 };
    const tool = pythonTool(found, { tools: [] }, { settings, model: modelInfo });
    const deaf = "import signal, time; signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(100)";
    expect((await tool.run({ code: deaf }, await toolContext())).text).toMatch(
      /killed after running for more than 0.5 s.*lost.*background/,
    );
  });

  it("keeps both ends of long output, and stops endless output", async () => {
    const { run } = await start({}, { maxChars: 500 });
    const long = await run("print('first', 'é' * 900_000, 'last')");
    expect(long).toMatch(/^first é+\n\[… cut from 900012 characters.*\]\né+ last$/);
    const endless = await run("while True: print('x' * 100_000)");
    expect(endless).toContain("printing too much");
    expect(Math.max(long.length, endless.length)).toBeLessThanOrEqual(500);
    expect(await run("1")).toBe("1");
  });

  it.skipIf(process.platform !== "linux")("says so when Python ended between two calls", async () => {
    const { run, context } = await start();
    await run(
      "import os, threading, time\ndef end():\n  while not os.path.exists('go'): time.sleep(0.01)\n  os._exit(7)",
    );
    await run("threading.Thread(target=end).start()");
    writeFileSync(join(context.workspace.folder, "go"), "");
    await until(() => processesWith(context.workspace.folder).length === 0);
    expect(await run("2")).toContain("Python exited with status 7. Its variables and imports are lost");
    expect(await run("3")).toBe("3");
  });
});

describe.skipIf(!realPython || process.platform !== "linux")("the self-test", () => {
  it("turns the tool off when a backend starts but confines nothing", async () => {
    const PATH = pathWithBwrap('while [ "$1" != "--" ]; do shift; done; shift; exec "$@"');
    const offer = await offerWith({ PATH, GAIA_SANDBOX: "bubblewrap" });
    expect(offer).toEqual({ off: expect.stringContaining("could read a file outside"), facts: { sandbox: "off" } });
  });

  it.skipIf(!available.landlock)("falls back to Landlock where bubblewrap is refused or missing", async () => {
    for (const PATH of [pathWithBwrap("echo 'bwrap: No permissions' >&2; exit 1"), tempFolder()]) {
      expect((await offerWith({ PATH })).facts).toEqual({ sandbox: "landlock" });
    }
  });

  it("runs unconfined only when asked, and doctor warns of it", async () => {
    const { run, offer } = await startPython({ GAIA_SANDBOX: "none", OPENAI_API_KEY: "dummy" });
    expect(offer.facts).toEqual({ sandbox: "none" });
    expect(await run("import os; 'OPENAI_API_KEY' in os.environ")).toBe("False");
    const checks = await checkSandbox(purpleOf({ ...baseEnv, GAIA_SANDBOX: "none" }));
    expect(checks).toMatchObject([{ name: "sandbox", state: "warn" }, { detail: expect.stringContaining(realPython) }]);
  });
});

describe.skipIf(process.platform === "win32")("without a usable Python", () => {
  it("the tool is off, and doctor says what to install", async () => {
    const [check] = await checkSandbox(purpleOf({ PATH: tempFolder() }));
    expect(check).toMatchObject({ state: "warn", remedy: expect.stringContaining("Install Python") });
    expect((await offerWith({ GAIA_PYTHON: "/no/such/python" })).off).toContain("GAIA_PYTHON is not a program");
    expect((await offerWith({ GAIA_PYTHON: "false" })).off).toContain("failed the self-test");
  });
});

it("an unknown backend is a usage error", async () => {
  await expect(offerWith({ GAIA_SANDBOX: "off" })).rejects.toThrow("GAIA_SANDBOX must be one of auto, bubblewrap");
});

it("cut output stays within its limit and splits no character", () => {
  const output = new Output();
  for (let piece = 0; piece < 50; piece++) output.add("😀".repeat(10_000));
  for (const limit of [200, 201, 202, 203, 900_000, 2_000_000]) {
    const text = output.text(limit);
    expect([text.length <= limit, text.isWellFormed(), text.includes("cut from")]).toEqual([true, true, true]);
  }
});
