import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { codeOf, GaiaError, messageOf, UsageError } from "../contract/errors.js";
import { decodeText } from "../text/decode.js";
import type { Environment } from "./environment.js";
import { numberSetting, switchSetting, urlSetting } from "./values.js";

export interface HubSettings {
  endpoint: string;
  /** The folder that Hugging Face's Python tools use too. */
  cache: string;
  offline: boolean;
  /** Seconds to wait for an answer about a repository. */
  lookupTimeout: number;
  /** Seconds of silence after which a download is taken up again. */
  downloadTimeout: number;
}

export function hubSettings(env: Environment): HubSettings {
  const endpoint = urlSetting(env, "HF_ENDPOINT") ?? "https://huggingface.co";
  const { username, password } = new URL(endpoint);
  if (username || password) throw new UsageError("HF_ENDPOINT must not hold a user or password. Use HF_TOKEN.");
  const seconds = (name: string, usual: number): number =>
    Math.min(numberSetting(env, name, { min: 0.001 }) ?? usual, 3600);
  return {
    endpoint,
    cache: expandHome(env, env.HF_HUB_CACHE ?? env.HUGGINGFACE_HUB_CACHE ?? join(hubHome(env), "hub")),
    offline: switchSetting(env, "HF_HUB_OFFLINE") ?? false,
    lookupTimeout: seconds("HF_HUB_ETAG_TIMEOUT", 10),
    downloadTimeout: seconds("HF_HUB_DOWNLOAD_TIMEOUT", 30),
  };
}

/** Only the green may call this: the token opens the gold answers. */
export function hubToken(env: Environment): string | undefined {
  const token = (env.HF_TOKEN ?? env.HUGGING_FACE_HUB_TOKEN ?? readTokenFile(env))?.trim();
  // An HTTP client's complaint about a bad header would quote the token.
  if (token && !/^[\x21-\x7e]+$/.test(token)) {
    throw new UsageError("The Hugging Face token holds a space or a stray character. Copy it into HF_TOKEN again.");
  }
  return token || undefined;
}

function readTokenFile(env: Environment): string | undefined {
  const file = expandHome(env, env.HF_TOKEN_PATH ?? join(hubHome(env), "token"));
  try {
    return decodeText(readFileSync(file));
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw new GaiaError(`Cannot read the Hugging Face token in ${file}: ${messageOf(error)}`);
  }
}

function hubHome(env: Environment): string {
  return env.HF_HOME ?? join(env.XDG_CACHE_HOME ?? "~/.cache", "huggingface");
}

/** No shell expands the `~` of a `.env` file. */
function expandHome(env: Environment, path: string): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, () => env.HOME ?? env.USERPROFILE ?? homedir()));
}
