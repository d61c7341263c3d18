import { childEnvironment, type Environment } from "./environment.js";
import { numberSetting, switchSetting } from "./values.js";

export interface LocalModelSettings {
  /** Unset: one for each core. */
  threads?: number;
  /** In tokens. Unset: as much as fits, up to a limit. */
  window?: number;
  gpu: boolean;
  /** Whether the state after the system prompt is kept on disk for the next run. */
  keepOpening: boolean;
}

export function localModelSettings(env: Environment): LocalModelSettings {
  return {
    threads: numberSetting(env, "GAIA_MODEL_THREADS", { min: 1, max: 512, whole: true }),
    window: numberSetting(env, "GAIA_MODEL_CONTEXT", { min: 256, max: 2 ** 21, whole: true }),
    gpu: switchSetting(env, "GAIA_MODEL_GPU") ?? true,
    keepOpening: switchSetting(env, "GAIA_MODEL_PROMPT_CACHE") ?? true,
  };
}

const hubNames = /^(HF_(ENDPOINT|HOME|HUB_(CACHE|OFFLINE|\w+_TIMEOUT))|HUGGINGFACE_HUB_CACHE|XDG_CACHE_HOME)$/;
const deviceNames =
  /^(LD_LIBRARY_PATH|CUDA_(PATH|VISIBLE_DEVICES)|GGML_VK_VISIBLE_DEVICES|VK_(ICD_FILENAMES|DRIVER_FILES))$/;

/** What the model's process may see: how to reach the Hub and the GPU, and no key or token. */
export function modelProcessEnvironment(env: Environment): Environment {
  const own = Object.entries(env).filter(([name]) => hubNames.test(name) || deviceNames.test(name));
  return { ...childEnvironment(env, { network: true }), ...Object.fromEntries(own) };
}
