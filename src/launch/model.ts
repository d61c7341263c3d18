import type { OnProgress } from "../core/contract/progress.js";
import type { Cleanup } from "../core/process/cleanup.js";
import { modelSettings } from "../core/settings/model.js";
import { loadConfigModule } from "../core/settings/module.js";
import type { PurpleSettings } from "../core/settings/settings.js";
import { isLocalModel, startLocalModel } from "../local-model/start.js";

export type StartModel = typeof startLocalModel;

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

export interface ModelContext {
  cleanup: Cleanup;
  signal: AbortSignal;
  onProgress: OnProgress;
  startModel?: StartModel | undefined;
}

/** Starts a model on this machine where the settings ask for one, and gives the settings that reach it like any other. */
export async function provideModel(
  settings: PurpleSettings,
  { cleanup, signal, onProgress, startModel = startLocalModel }: ModelContext,
  orBuiltin = false,
): Promise<PurpleSettings> {
  const source = await modelToStart(settings, orBuiltin);
  if (source === undefined) return settings;
  const { baseUrl, model } = cleanup.add(await startModel(source, { settings, signal, onProgress }));
  return { ...settings, baseUrl, model, api: undefined };
}

/** For several launches at once, which then load each model only once. It is stopped with `cleanup`. */
export function sharedLocalModels(cleanup: Cleanup): StartModel {
  const started = new Map<string, ReturnType<StartModel>>();
  return async (source, options) => {
    const model = started.get(source) ?? startLocalModel(source, options).then((own) => cleanup.add(own));
    started.set(source, model);
    return { ...(await model), close: async () => {} };
  };
}
