import type { PurpleSettings } from "./settings.js";

export interface LocalModelSettings {
  /** Unset: one for each core. */
  threads?: number;
  /** In tokens. Unset: as much as fits, up to a limit. */
  window?: number;
  gpu: boolean;
  /** Whether the state after the system prompt is kept on disk for the next run. */
  keepPrefix: boolean;
}

export function localModelSettings(settings: PurpleSettings): LocalModelSettings {
  const { modelThreads: threads, modelContext: window, modelGpu: gpu, modelPromptCache: keepPrefix } = settings;
  return { threads, window, gpu, keepPrefix };
}
