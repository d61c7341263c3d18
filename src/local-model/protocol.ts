import type { Progress } from "../core/contract/progress.js";
import type { HubSettings } from "../core/settings/hub.js";
import type { LocalModelSettings } from "../core/settings/local-model.js";
import type { ModelSource } from "./source.js";

/** What the model's process is to do. It is that process's one argument, as JSON. */
export interface ModelConfig {
  source: ModelSource;
  settings: LocalModelSettings;
  hub: HubSettings;
  port: number;
}

export interface ModelReady {
  type: "ready";
  /** Ends in `/v1`. */
  baseUrl: string;
  model: string;
  window: number;
}

export interface ModelFailed {
  type: "failed";
  message: string;
  /** Only after `model` is another model worth trying. */
  cause: "usage" | "model" | "machine";
}

/** What the model's process sends to its parent. */
export type ModelMessage = Progress | ModelReady | ModelFailed;
