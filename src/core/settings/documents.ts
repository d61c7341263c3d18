import { UsageError } from "../contract/errors.js";
import { modelSettings } from "./model.js";
import type { PurpleSettings } from "./settings.js";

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

export function documentSettings(settings: PurpleSettings): DocumentSettings {
  const { chunkrKey, chunkrUrl } = settings;
  return {
    parsing: { seconds: settings.parseTimeout, megabytes: settings.parseMemory },
    imageSide: settings.imageSide,
    vision: sideModel(settings, "vision", "gpt-4o"),
    transcription: sideModel(settings, "transcription", "whisper-1"),
    transcriptionBytes: settings.transcriptionMaxMb * 1e6,
    chunkr: chunkrKey ? { baseUrl: chunkrUrl, apiKey: chunkrKey } : undefined,
  };
}

/**
 * A key goes only to the endpoint that it was set for: a side model with an address of its own gets only its own key,
 * and one without shares both the address and the key of the main model.
 */
function sideModel(
  settings: PurpleSettings,
  use: "vision" | "transcription",
  usualModel: string,
): SideModel | undefined {
  const prefix = `GAIA_${use.toUpperCase()}`;
  const model = settings[`${use}Model`];
  const apiKey = settings[`${use}Key`];
  const baseUrl = settings[`${use}BaseUrl`]
    ?.replace(/\/(chat\/completions|audio\/transcriptions)$/, "")
    .replace(/^(https?:\/\/[^/]+)$/, "$1/v1");
  if (baseUrl) return { baseUrl, apiKey, model: model ?? usualModel };
  if (apiKey) {
    throw new UsageError(`${prefix}_API_KEY needs ${prefix}_BASE_URL, such as https://api.openai.com/v1, beside it.`);
  }
  const main = modelSettings(settings);
  if (!main.baseUrl || (!model && new URL(main.baseUrl).hostname !== "api.openai.com")) return undefined;
  return { baseUrl: main.baseUrl, apiKey: main.apiKey, model: model ?? usualModel };
}
