import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { python } from "../../../../src/purple/tools/python/tool.js";
import { openToolbox } from "../../../../src/purple/tools/toolbox.js";
import { purpleOf } from "../../../support/settings.js";
import { modelInfo, toolContext } from "../../../support/tools.js";

const ask = (code) => spawnSync("python3", ["-c", code], { encoding: "utf8" }).stdout?.trim();

/** The interpreter itself, since a version manager's shim needs the real home folder. */
export const realPython = ask("import sys; sys.version_info >= (3, 8) and print(sys.executable)") || undefined;
export const baseEnv = {
  PATH: process.env.PATH,
  LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH,
  GAIA_PYTHON: realPython,
};

// The machine is asked directly, so that a broken backend fails its tests instead of skipping them.
const linux = process.platform === "linux" && realPython !== undefined;
const bwrapTrial = ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true"];
export const available = {
  bubblewrap: linux && spawnSync("bwrap", bwrapTrial).status === 0,
  landlock: linux && Number(ask("import ctypes; print(ctypes.CDLL(None).syscall(444, 0, 0, 1))")) > 0,
};

export async function offerWith(env) {
  return python({ settings: purpleOf({ ...baseEnv, ...env }), model: modelInfo });
}

/** Each offer costs a self-test, so tests with the same settings share one. */
const offers = new Map();

/** `run(code)` in a new task's folder. */
export async function startPython(env, options = {}) {
  const key = JSON.stringify(env);
  if (!offers.has(key)) offers.set(key, offerWith(env));
  const offer = await offers.get(key);
  if (!offer.tool) throw new Error(offer.off);
  const context = await toolContext(options);
  return { offer, context, run: async (code) => (await offer.tool.run({ code }, context)).text };
}

/** A virtual environment with pandas, requests, matplotlib and yt-dlp. `.ci/python` makes one. */
export const fullPython = process.env.GAIA_TEST_PYTHON;
export const confined = available.bubblewrap || available.landlock;

/** The executor's own tools, for one task. `run(code)` gives Python's text, and `call(name, input)` any tool's result. */
export async function startTools(
  env,
  { tools = "web_search,read_page,read_file,python", vision = false, ...options } = {},
) {
  const settings = purpleOf({
    ...baseEnv,
    GAIA_SEARCH_PROVIDERS: "searxng",
    SEARXNG_URL: "http://search.test",
    ...env,
  });
  const toolbox = await openToolbox({ settings, model: { ...modelInfo, vision } }, tools.split(","), {});
  onTestFinished(() => toolbox.close());
  const context = await toolContext(options);
  const tool = (name) => toolbox.tools.find((candidate) => candidate.name === name);
  const call = async (name, input) => tool(name).run(tool(name).input.parse(input), context);
  const notes = (kind) => context.events.filter((event) => event.kind === kind).map(({ text }) => text);
  return { context, tool, call, notes, run: async (code) => (await call("python", { code })).text };
}

/** Live processes whose command line holds `text`. */
export function processesWith(text) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(text);
    } catch {
      return false;
    }
  });
}

/** Code that leaves a process, marked with `tag`, sleeping in a session of its own. */
export function daemon(tag) {
  const sleeper = `[sys.executable, "-c", "import time; time.sleep(100)", "${tag}"]`;
  return `import subprocess, sys, time\nchild = subprocess.Popen(${sleeper}, start_new_session=True)\n`;
}
