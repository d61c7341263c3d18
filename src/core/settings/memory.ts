import { UsageError } from "../contract/errors.js";
import type { Prices } from "../contract/prices.js";
import type { PurpleSettings } from "./settings.js";

export interface EmbeddingSettings {
  baseUrl: string;
  /** A server with one model needs no name. */
  model: string | undefined;
  apiKey: string | undefined;
  prices: Prices | undefined;
}

export interface MemorySettings {
  folder: string;
  shared: boolean;
  embedding: EmbeddingSettings | undefined;
}

/** Undefined when memory was not asked for. */
export function memorySettings(settings: PurpleSettings): MemorySettings | undefined {
  if (settings.memory === undefined) return undefined;
  return { folder: settings.memory, shared: settings.sharedMemory, embedding: embeddingSettings(settings) };
}

function embeddingSettings(settings: PurpleSettings): EmbeddingSettings | undefined {
  const { embeddingBaseUrl, embeddingModel: model, embeddingKey: apiKey, embeddingPrices: prices } = settings;
  if (embeddingBaseUrl) return { baseUrl: embeddingBaseUrl.replace(/\/embeddings$/, ""), model, apiKey, prices };
  if (model)
    throw new UsageError("GAIA_EMBEDDING_MODEL needs GAIA_EMBEDDING_BASE_URL, such as https://api.openai.com/v1.");
  return undefined;
}
