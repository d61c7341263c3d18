import type { OnProgress } from "../core/contract/progress.js";
import { modelSettings } from "../core/settings/model.js";
import { loadConfigModule } from "../core/settings/module.js";
import type { PurpleSettings } from "../core/settings/settings.js";
import { isLocalModel, startLocalModel } from "../local-model/start.js";

export type StartModel = typeof startLocalModel;

export interface ModelAccess {
  /** With the endpoint of the model that was started, if one was. */
  settings: PurpleSettings;
  close(): Promise<void>;
}

export const SMALL_MODEL_NOTICE =
  "The built-in model is a small one: it shows that everything works, not what an agent can score.\n" +
  "For a real GAIA score, set HF_TOKEN for the dataset, and OPENAI_API_KEY or --base-url for a strong model.";

/** What is to run on this machine, if anything. With `orBuiltin`, the built-in model stands in when nothing is set. */
export function localSource(settings: PurpleSettings, orBuiltin: boolean): string | undefined {
  const { baseUrl, model } = modelSettings(settings);
  if (settings.baseUrl) return undefined;
  if (model !== undefined) return isLocalModel(model) ? model : undefined;
  return orBuiltin && baseUrl === undefined ? "builtin" : undefined;
}

/** As `localSource`, but nothing runs here when `--config` supplies the model. */
export async function modelToStart(settings: PurpleSettings, orBuiltin: boolean): Promise<string | undefined> {
  const source = localSource(settings, orBuiltin);
  return source === undefined || (await loadConfigModule(settings.config)).model ? undefined : source;
}

/** Starts a model on this machine where the settings ask for one. The executor then reaches it like any other. */
export async function provideModel(
  settings: PurpleSettings,
  options: { orBuiltin: boolean; signal: AbortSignal; onProgress: OnProgress; startModel?: StartModel },
): Promise<ModelAccess> {
  const source = await modelToStart(settings, options.orBuiltin);
  if (source === undefined) return { settings, close: async () => {} };
  const { baseUrl, model, close } = await (options.startModel ?? startLocalModel)(source, { settings, ...options });
  return { settings: { ...settings, baseUrl, model, api: undefined }, close };
}

/** For several launches at once, which then load each model only once. */
export function sharedLocalModels(): { start: StartModel; close(): Promise<void> } {
  const started = new Map<string, ReturnType<StartModel>>();
  return {
    async start(source, options): ReturnType<StartModel> {
      const model = started.get(source) ?? startLocalModel(source, options);
      started.set(source, model);
      return { ...(await model), close: async () => {} };
    },
    close: async () =>
      void (await Promise.allSettled([...started.values()].map(async (model) => (await model).close()))),
  };
}
