import type { OnProgress } from "../core/contract/progress.js";
import { type Environment, overlay } from "../core/settings/environment.js";
import { modelSettings } from "../core/settings/model.js";
import { isLocalModel, startLocalModel } from "./local-model/start.js";

export interface ModelAccess {
  /** With the endpoint of the model that was started, if one was. */
  env: Environment;
  close(): Promise<void>;
}

export const SMALL_MODEL_NOTICE =
  "The built-in model is a small one: it shows that everything works, not what an agent can score.\n" +
  "For a real GAIA score, set HF_TOKEN for the dataset, and OPENAI_API_KEY or --base-url for a strong model.";

/** What is to run on this machine, if anything. With `orBuiltin`, the built-in model stands in when nothing is set. */
export function localSource(env: Environment, orBuiltin: boolean): string | undefined {
  const { baseUrl, model } = modelSettings(env);
  if (env.OPENAI_BASE_URL) return undefined;
  if (model !== undefined) return isLocalModel(model) ? model : undefined;
  return orBuiltin && baseUrl === undefined ? "builtin" : undefined;
}

/** Starts a model on this machine where the settings ask for one. The executor then reaches it like any other. */
export async function provideModel(
  env: Environment,
  options: { orBuiltin: boolean; signal: AbortSignal; onProgress: OnProgress },
): Promise<ModelAccess> {
  const source = localSource(env, options.orBuiltin);
  if (source === undefined) return { env, close: async () => {} };
  const { baseUrl, model, close } = await startLocalModel(source, { env, ...options });
  return { env: overlay(env, { OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: model }), close };
}
