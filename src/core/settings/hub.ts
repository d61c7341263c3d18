import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, GaiaError, messageOf, UsageError } from "../contract/errors.js";
import { decodeText } from "../text/decode.js";
import { absolutePath } from "./host.js";
import type { GreenSettings, SharedSettings } from "./settings.js";
import { table } from "./table/index.js";
import { parseValue } from "./values.js";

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

const MAX_WAIT_SECONDS = 3600;

export function hubSettings(settings: SharedSettings): HubSettings {
  const { username, password } = new URL(settings.hubEndpoint);
  if (username || password) throw new UsageError("HF_ENDPOINT must not hold a user or password. Use HF_TOKEN.");
  return {
    endpoint: settings.hubEndpoint,
    cache: settings.hubCache ?? join(hubHome(settings), "hub"),
    offline: settings.hubOffline,
    lookupTimeout: Math.min(settings.hubLookupTimeout, MAX_WAIT_SECONDS),
    downloadTimeout: Math.min(settings.hubDownloadTimeout, MAX_WAIT_SECONDS),
  };
}

/** The token opens the gold answers, so only the green's settings lead to it. */
export function hubToken(settings: GreenSettings): string | undefined {
  if (settings.hubToken) return settings.hubToken;
  const file = settings.hubTokenPath ?? join(hubHome(settings), "token");
  const stored = readTokenFile(file)?.trim();
  return stored ? parseValue(`The Hugging Face token in ${file}`, table.hubToken.type, stored) : undefined;
}

function readTokenFile(file: string): string | undefined {
  try {
    return decodeText(readFileSync(file));
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw new GaiaError(`Cannot read the Hugging Face token in ${file}: ${messageOf(error)}`);
  }
}

export function hubHome({ hubHome, host }: SharedSettings): string {
  return hubHome ?? absolutePath(join(host.variables.XDG_CACHE_HOME ?? "~/.cache", "huggingface"), host.home);
}
