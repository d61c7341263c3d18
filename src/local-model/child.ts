import { fork } from "node:child_process";
import type { OnProgress, Progress } from "../core/contract/progress.js";
import { packagePath } from "../core/process/package.js";
import { childEnvironment } from "../core/settings/host.js";
import { type HubSettings, hubSettings } from "../core/settings/hub.js";
import { type LocalModelSettings, localModelSettings } from "../core/settings/local-model.js";
import type { PurpleSettings } from "../core/settings/settings.js";
import { oneLine } from "../core/text/terminal-text.js";
import type { ModelSource } from "./source.js";

export interface LocalModelOptions {
  settings: PurpleSettings;
  onProgress: OnProgress;
  /** Stops the download, conversion or loading. A model that has loaded runs until it is closed. */
  signal: AbortSignal;
  /** By default a free one. */
  port?: number;
}

/** What the model's process is to do. It is that process's one argument, as JSON. */
export interface ModelConfig {
  source: ModelSource;
  settings: LocalModelSettings;
  hub: HubSettings;
  port: number;
}

interface ModelReady {
  /** Ends in `/v1`. */
  baseUrl: string;
  /** As resolved, never `builtin`. */
  model: string;
  /** In tokens. */
  window: number;
}

export interface ModelFailed {
  message: string;
  /** Only after `model` is another model worth trying. */
  cause: "usage" | "model" | "machine";
}

/** What the model's process sends to its parent. */
export type ModelMessage = Progress | ModelReady | ModelFailed;

export interface LocalModel extends ModelReady {
  /** Says how the model's process ended, once it has. */
  ended: Promise<string>;
  close(): Promise<void>;
}

/** The parent's side of the model's process. That process ends by itself when its channel to the parent closes. */
export async function forkModel(source: ModelSource, options: LocalModelOptions): Promise<LocalModel | ModelFailed> {
  const { settings, onProgress, signal, port = 0 } = options;
  signal.throwIfAborted();
  const config: ModelConfig = { source, settings: localModelSettings(settings), hub: hubSettings(settings), port };
  const child = fork(packagePath("dist/local-model/main.js"), [JSON.stringify(config)], {
    env: childEnvironment(settings.host, "network", "gpu", "npm"),
    execArgv: [],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let stderr = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-600);
  });

  const ended = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(`The model's process could not start: ${error.message}`));
    child.on("exit", (status, signal) => {
      const cause = signal === "SIGKILL" ? "The machine may be out of memory." : oneLine(stderr, 600);
      resolve(`The model's process ended (${signal ?? `status ${status}`}). ${cause}`.trim());
    });
  });
  const close = async (): Promise<void> => {
    child.kill("SIGKILL");
    await ended;
  };
  signal.addEventListener("abort", close);
  const result = await new Promise<ModelReady | ModelFailed>((resolve) => {
    child.on("message", (report: ModelMessage) => ("type" in report ? onProgress(report) : resolve(report)));
    // llama.cpp aborts on some files that it cannot load.
    void ended.then((message) => resolve({ message, cause: "model" }));
  });
  signal.removeEventListener("abort", close);
  if ("cause" in result || signal.aborted) await close();
  signal.throwIfAborted();
  return "cause" in result ? result : { ...result, ended, close };
}
