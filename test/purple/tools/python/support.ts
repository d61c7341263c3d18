import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { python } from "../../../../src/purple/tools/python/tool.js";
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

/** `run(code)` in a new task's folder. */
export async function startPython(env, options = {}) {
  const offer = await offerWith(env);
  if (!offer.tool) throw new Error(offer.off);
  const context = await toolContext(options);
  return { offer, context, run: async (code) => (await offer.tool.run({ code }, context)).text };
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
