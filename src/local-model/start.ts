import { fork } from "node:child_process";
import { existsSync } from "node:fs";
import type { Check } from "../core/contract/check.js";
import { GaiaError, UsageError } from "../core/contract/errors.js";
import type { OnProgress, Progress } from "../core/contract/progress.js";
import { packagePath } from "../core/process/package.js";
import { childEnvironment } from "../core/settings/host.js";
import { type HubSettings, hubSettings } from "../core/settings/hub.js";
import { type LocalModelSettings, localModelSettings } from "../core/settings/local-model.js";
import type { PurpleSettings } from "../core/settings/settings.js";
import { oneLine } from "../core/text/terminal-text.js";
import { engineFolder } from "./install.js";
import { builtinModels, type ModelFile, type ModelSource, parseSource } from "./source.js";

interface LocalModelOptions {
  settings: PurpleSettings;
  onProgress: OnProgress;
  /** Stops the download, conversion or loading. A model that has loaded runs until it is closed. */
  signal: AbortSignal;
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

interface ModelFailed {
  message: string;
  /** Only after `model` is another model worth trying. */
  cause: "usage" | "model" | "machine";
}

export type ModelMessage = Progress | ModelReady | ModelFailed;

interface LocalModel extends ModelReady {
  ended: Promise<string>;
  close(): Promise<void>;
}

const OTHER_MODELS_HINT =
  "To do without the built-in model, set OPENAI_API_KEY or OPENAI_BASE_URL, or give a .gguf file.";

/** Whether a `--model` with no `--base-url` runs on this machine. */
export function isLocalModel(model: string): boolean {
  return /^builtin$|^hf:|\.gguf$/i.test(model.trim());
}

/** Serves a model on loopback from a process of its own, which never outlives this one. Resolves once it has loaded. */
export async function startLocalModel(source: string, options: LocalModelOptions): Promise<LocalModel> {
  const given = parseSource(source);
  const cached = await cachedFiles(given, options.settings);
  // A model that is here is used without asking the Hub for a better one, so that runs stay comparable.
  const sources = [...given.filter((_, at) => cached[at]), ...given.filter((_, at) => !cached[at])];

  for (const [at, candidate] of sources.entries()) {
    const started = await forkModel(candidate, options);
    if (!("cause" in started)) return started;
    if (started.cause === "usage") throw new UsageError(started.message);
    const next = started.cause === "model" ? sources[at + 1] : undefined;
    if (!next) throw new GaiaError(sources.length > 1 ? `${started.message}\n${OTHER_MODELS_HINT}` : started.message);
    const label = next.kind === "hub" ? next.repo : next.path;
    options.onProgress({ type: "notice", text: `${started.message} Using ${label} instead.` });
  }
  throw new UsageError(`"${source}" names no model.`);
}

/** The parent's side of the model's process. That process ends by itself when its channel to the parent closes. */
async function forkModel(source: ModelSource, options: LocalModelOptions): Promise<LocalModel | ModelFailed> {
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

async function cachedFiles(sources: ModelSource[], settings: PurpleSettings): Promise<(ModelFile | undefined)[]> {
  const [{ openHub }, { cachedModel }] = await Promise.all([import("../core/hub/client.js"), import("./cached.js")]);
  const hub = openHub(hubSettings(settings), settings.host);
  return Promise.all(sources.map((source) => (source.kind === "hub" ? cachedModel(hub, source) : undefined)));
}

/** For `gaia doctor`. Downloads and loads nothing. */
export async function checkLocalModel(settings: PurpleSettings): Promise<Check[]> {
  const folder = engineFolder(hubSettings(settings).cache);
  const remedy = "Run `gaia model` to fetch it now.";
  const engine: Check = existsSync(folder)
    ? { name: "model engine", state: "ok", detail: `llama.cpp is in ${folder}.` }
    : { name: "model engine", state: "warn", detail: "Not downloaded yet. Its first use fetches it with npm.", remedy };
  const cached = (await cachedFiles(builtinModels, settings)).find(Boolean);
  if (cached) return [engine, { name: "built-in model", state: "ok", detail: `${cached.name} is in ${cached.path}.` }];
  const detail = "Not downloaded yet. Its first use fetches 2.5 to 3.4 GB.";
  return [engine, { name: "built-in model", state: "warn", detail, remedy }];
}
