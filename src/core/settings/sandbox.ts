import { homedir, tmpdir } from "node:os";
import { resolve } from "node:path";
import { packagePath } from "../process/package.js";
import { childEnvironment, type Environment } from "./environment.js";
import { choiceSetting, numberSetting } from "./values.js";

export const backendNames = ["bubblewrap", "landlock", "sandbox-exec", "none"] as const;
export type Backend = (typeof backendNames)[number];

export interface SandboxSettings {
  /** In order of preference. `none` is here only when it was asked for. */
  backends: Backend[];
  /** A program, or the folder of a virtual environment. */
  python: string | undefined;
  seconds: number;
  /** Bytes, but for `processes`. `disk` is one file's limit. */
  limits: { memory: number; disk: number; processes: number };
  /** Kept from the code even when they lie inside a system folder. */
  hidden: string[];
  /** For the launcher. The code gets less. */
  env: Record<string, string>;
}

const megabyte = 2 ** 20;
const privatePlaces = /^(HOME|HF_HOME|(HF|HUGGINGFACE)_HUB_CACHE|XDG_CACHE_HOME|GAIA_(ENV_FILE|MEMORY|WEB_CACHE))$/;
const interpreterChoices = /^(PYENV_(ROOT|VERSION)|ASDF_(DIR|DATA_DIR|PYTHON_VERSION)|PYTHONUSERBASE|LD_LIBRARY_PATH)$/;

export function sandboxSettings(env: Environment): SandboxSettings {
  const choice = choiceSetting(env, "GAIA_SANDBOX", ["auto", ...backendNames]) ?? "auto";
  const automatic: Backend[] = process.platform === "darwin" ? ["sandbox-exec"] : ["bubblewrap", "landlock"];
  const places = [process.cwd(), homedir(), tmpdir(), packagePath(""), ...Object.values(named(env, privatePlaces))];
  return {
    backends: choice === "auto" ? automatic : [choice],
    python: env.GAIA_PYTHON?.trim().replace(/^~(?=\/)/, env.HOME ?? homedir()),
    seconds: numberSetting(env, "GAIA_PYTHON_TIMEOUT", { min: 0.1, max: 86_400 }) ?? 60,
    limits: {
      memory: (numberSetting(env, "GAIA_PYTHON_MEMORY_MB", { min: 64, max: 2 ** 20, whole: true }) ?? 2048) * megabyte,
      disk: (numberSetting(env, "GAIA_PYTHON_FILE_MB", { min: 1, max: 2 ** 20, whole: true }) ?? 512) * megabyte,
      processes: 64,
    },
    hidden: places.map((place) => resolve(place)),
    env: { ...childEnvironment(env), ...named(env, interpreterChoices) },
  };
}

function named(env: Environment, pattern: RegExp): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && pattern.test(name) ? [[name, value]] : [])),
  );
}
