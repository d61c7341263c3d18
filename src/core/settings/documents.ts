import { UsageError } from "../contract/errors.js";
import type { Environment } from "./environment.js";
import { modelSettings } from "./model.js";
import { numberSetting, urlSetting } from "./values.js";

export interface ParsingLimits {
  seconds: number;
  megabytes: number;
}

/** A model beside the main one. */
export interface SideModel {
  baseUrl: string;
  apiKey: string | undefined;
  model: string;
}

export interface DocumentSettings {
  parsing: ParsingLimits;
  /** The longest side, in pixels, of an image that goes to a model. */
  imageSide: number;
  vision: SideModel | undefined;
  transcription: SideModel | undefined;
  /** The most that the transcription endpoint takes in one request. */
  transcriptionBytes: number;
  chunkr: { baseUrl: string; apiKey: string } | undefined;
}

export function documentSettings(env: Environment): DocumentSettings {
  const chunkrKey = env.CHUNKR_API_KEY?.trim();
  return {
    parsing: {
      seconds: numberSetting(env, "GAIA_PARSE_TIMEOUT", { min: 0.001, max: 3600 }) ?? 60,
      megabytes: numberSetting(env, "GAIA_PARSE_MEMORY", { min: 128, max: 65_536, whole: true }) ?? 1024,
    },
    imageSide: numberSetting(env, "GAIA_IMAGE_SIDE", { min: 64, max: 8000, whole: true }) ?? 1568,
    vision: sideModel(env, "GAIA_VISION", "gpt-4o"),
    transcription: sideModel(env, "GAIA_TRANSCRIPTION", "whisper-1"),
    transcriptionBytes: (numberSetting(env, "GAIA_TRANSCRIPTION_MAX_MB", { min: 0.05, max: 1000 }) ?? 24) * 1e6,
    chunkr: chunkrKey
      ? { baseUrl: urlSetting(env, "CHUNKR_BASE_URL") ?? "https://api.chunkr.ai", apiKey: chunkrKey }
      : undefined,
  };
}

/**
 * A key goes only to the endpoint that it was set for: a side model with an address of its own gets only its own key,
 * and one without shares both the address and the key of the main model.
 */
function sideModel(env: Environment, prefix: string, usualModel: string): SideModel | undefined {
  const model = env[`${prefix}_MODEL`]?.trim();
  const apiKey = env[`${prefix}_API_KEY`]?.trim();
  const baseUrl = urlSetting(env, `${prefix}_BASE_URL`)
    ?.replace(/\/(chat\/completions|audio\/transcriptions)$/, "")
    .replace(/^(https?:\/\/[^/]+)$/, "$1/v1");
  if (baseUrl) return { baseUrl, apiKey, model: model ?? usualModel };
  if (apiKey) {
    throw new UsageError(`${prefix}_API_KEY needs ${prefix}_BASE_URL, such as https://api.openai.com/v1, beside it.`);
  }
  const main = modelSettings(env);
  if (!main.baseUrl || (!model && new URL(main.baseUrl).hostname !== "api.openai.com")) return undefined;
  return { baseUrl: main.baseUrl, apiKey: main.apiKey, model: model ?? usualModel };
}
