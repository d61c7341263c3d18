import { isAbsolute, resolve } from "node:path";
import type { Benchmark, BenchmarkTraits } from "../../core/contract/benchmark.js";
import { UsageError } from "../../core/contract/errors.js";
import { loadConfigModule } from "../../core/settings/module.js";
import { latestSetup, type RunEnvironment } from "../store/records.js";
import { type BenchmarkDefinition, type BenchmarkOptions, onSitePort } from "./definition.js";

const gaia: BenchmarkDefinition = {
  name: "gaia",
  traits: { stateful: false, rescorable: true, submittable: true, stepsTitle: "Annotators' steps" },
  load: async (options) => (await import("./gaia/index.js")).loadGaia(options),
};

/** Invented tasks in GAIA's format, with a small web of their own. */
const practice: BenchmarkDefinition = {
  name: "practice",
  traits: {
    stateful: false,
    rescorable: true,
    submittable: false,
    stepsTitle: "Worked solution",
    notice: "This is the practice set, not GAIA. Its tasks are invented, and its score is not a GAIA score.",
  },
  async load(options) {
    const [{ loadGaia }, { sharePracticeWeb }] = await Promise.all([
      import("./gaia/index.js"),
      import("./practice-web/index.js"),
    ]);
    const benchmark = await loadGaia(options);
    const web = await sharePracticeWeb(options.settings);
    const agentSettings = { SEARXNG_URL: web.url, GAIA_SEARCH_PROVIDERS: "searxng", GAIA_ALLOW_HOSTS: web.url };
    return { ...benchmark, agentSettings, close: web.close };
  },
};

const shop: BenchmarkDefinition = {
  name: "shop",
  traits: { stateful: true, rescorable: false, submittable: false, stepsTitle: "Worked solution" },
  recognizes: async (path) => (await import("./shop/task-file.js")).isShopDataset(path),
  async load({ dataset, split, level, settings }) {
    if (split === "test") throw new UsageError("The shop has no test split.");
    const { loadShop } = await import("./shop/index.js");
    const path = dataset === "shop" ? undefined : dataset;
    const loaded = await onSitePort(settings, (port) => loadShop({ path, level, port }));
    return { ...loaded, agentSettings: { GAIA_ALLOW_HOSTS: loaded.origin } };
  },
};

/** A new benchmark is one file with its definition, and one entry here. */
export const benchmarks: BenchmarkDefinition[] = [gaia, practice, shop];

export interface LoadedBenchmark extends Benchmark {
  traits: BenchmarkTraits;
  /** It comes from `--config`, which later commands may not have. */
  isCustom?: boolean;
}

export async function loadBenchmark(options: BenchmarkOptions, cell = 0): Promise<LoadedBenchmark> {
  const { load, traits } = await definitionFor(options.dataset, options.settings.config);
  // In a sweep, the first cell's site takes the port that agents elsewhere were told.
  const settings = traits.stateful && cell > 0 ? { ...options.settings, sitePort: 0 } : options.settings;
  return { traits, ...(await load({ ...options, settings })) };
}

/** A path that no benchmark recognizes holds the user's own questions and answers, as GAIA does. */
async function definitionFor(dataset: string, config: string | undefined): Promise<BenchmarkDefinition> {
  const found = named(dataset) ?? (await configured(dataset, config));
  if (found) return found;
  for (const definition of benchmarks) if (await definition.recognizes?.(dataset)) return definition;
  return gaia;
}

/** As a stored run records its dataset. Only a benchmark of `--config` has its traits stored. */
export function traitsOf({ name, traits }: { name: string; traits?: BenchmarkTraits | undefined }): BenchmarkTraits {
  return traits ?? (named(name) ?? gaia).traits;
}

/** Undefined for a benchmark whose replies can be scored alone. */
export function whyNotRescorable(dataset: Parameters<typeof traitsOf>[0]): string | undefined {
  const { rescorable, stateful } = traitsOf(dataset);
  const judge = stateful ? `the ${dataset.name}'s state` : "a judge of its own";
  return rescorable ? undefined : `a ${dataset.name} task is judged by ${judge}`;
}

/** Undefined where an attempt can go on from its stored steps. */
export function whyNotRestorable(environment: RunEnvironment): string | undefined {
  const [{ kind, profile }, { dataset }] = [latestSetup(environment).agent, environment];
  if (kind !== "executor" || profile?.strategy !== "solo") return "only our own agent's solo loop can be restored";
  return traitsOf(dataset).stateful ? `the state of the ${dataset.name} cannot be restored` : undefined;
}

/** A name in any letter case, or else an absolute path, so that a run resumes from any folder. */
export async function datasetOf(given: string, config: string | undefined): Promise<string> {
  if (/^hf:/i.test(given)) return `hf:${given.slice(3)}`;
  return (named(given.toLowerCase()) ?? (await configured(given, config)))?.name ?? resolve(given);
}

async function configured(name: string, config: string | undefined): Promise<BenchmarkDefinition | undefined> {
  if (isAbsolute(name) || name.includes(":")) return undefined;
  const { benchmarks: own = {} } = await loadConfigModule(config);
  if (!Object.hasOwn(own, name)) return undefined;
  if (name === "local") throw new UsageError('The benchmark name "local" in --config is one of ours. Choose another.');
  return (await import("./custom.js")).adoptBenchmark(name, own[name]);
}

function named(name: string): BenchmarkDefinition | undefined {
  return benchmarks.find((definition) => definition.name === name);
}
