import { UsageError } from "../contract/errors.js";
import type { Environment } from "./environment.js";
import { numberSetting } from "./values.js";

export interface QueueSettings {
  url: string | undefined;
  /** Seconds of silence after which the others take this process for dead. */
  lease: number;
}

export function queueSettings(env: Environment): QueueSettings {
  const url = env.GAIA_QUEUE?.trim();
  // The message leaves the value out, since it can hold a password.
  if (url !== undefined && !(/^rediss?:\/\/[^/]/.test(url) && URL.canParse(url))) {
    throw new UsageError("--queue (GAIA_QUEUE) must be a URL that starts with redis:// or rediss://.");
  }
  return { url, lease: numberSetting(env, "GAIA_QUEUE_LEASE", { min: 2, max: 3600 }) ?? 15 };
}
