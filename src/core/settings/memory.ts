import { homedir } from "node:os";
import { resolve } from "node:path";
import { UsageError } from "../contract/errors.js";
import type { Environment } from "./environment.js";
import { switchSetting, urlSetting } from "./values.js";

export interface EmbeddingSettings {
  baseUrl: string;
  /** A server with one model needs no name. */
  model: string | undefined;
  apiKey: string | undefined;
}

export interface MemorySettings {
  folder: string;
  shared: boolean;
  embedding: EmbeddingSettings | undefined;
}

/** Undefined when memory was not asked for. */
export function memorySettings(env: Environment): MemorySettings | undefined {
  if (env.GAIA_MEMORY === undefined) return undefined;
  return {
    folder: resolve(env.GAIA_MEMORY.replace(/^~(?=\/|$)/, env.HOME ?? homedir())),
    shared: switchSetting(env, "GAIA_SHARED_MEMORY") ?? false,
    embedding: embeddingSettings(env),
  };
}

function embeddingSettings(env: Environment): EmbeddingSettings | undefined {
  const baseUrl = urlSetting(env, "GAIA_EMBEDDING_BASE_URL")?.replace(/\/embeddings$/, "");
  const model = env.GAIA_EMBEDDING_MODEL?.trim();
  if (baseUrl) return { baseUrl, model, apiKey: env.GAIA_EMBEDDING_API_KEY?.trim() };
  if (model)
    throw new UsageError("GAIA_EMBEDDING_MODEL needs GAIA_EMBEDDING_BASE_URL, such as https://api.openai.com/v1.");
  return undefined;
}
