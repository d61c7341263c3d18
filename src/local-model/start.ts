import { existsSync } from "node:fs";
import type { Check } from "../core/contract/check.js";
import { GaiaError, UsageError } from "../core/contract/errors.js";
import { hubSettings } from "../core/settings/hub.js";
import type { PurpleSettings } from "../core/settings/settings.js";
import { forkModel, type LocalModel, type LocalModelOptions } from "./child.js";
import { engineFolder } from "./install.js";
import { builtinModels, labelOf, type ModelFile, type ModelSource, parseSource } from "./source.js";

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
    options.onProgress({ type: "notice", text: `${started.message} Using ${labelOf(next)} instead.` });
  }
  throw new UsageError(`"${source}" names no model.`);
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
