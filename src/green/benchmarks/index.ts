import { resolve } from "node:path";
import type { Benchmark } from "../../core/contract/benchmark.js";
import type { BenchmarkDefinition, BenchmarkOptions, BenchmarkTraits } from "./definition.js";
import { gaia } from "./gaia/definition.js";
import { practice } from "./practice-web/definition.js";
import { shop } from "./shop/definition.js";

/** A new benchmark is one file with its definition, and one entry here. */
export const benchmarks: BenchmarkDefinition[] = [gaia, practice, shop];

export interface LoadedBenchmark extends Benchmark {
  traits: BenchmarkTraits;
}

export async function loadBenchmark(options: BenchmarkOptions, cell = 0): Promise<LoadedBenchmark> {
  const { load, traits } = await definitionFor(options.dataset);
  // In a sweep, the first cell's site takes the port that agents elsewhere were told.
  const settings = traits.stateful && cell > 0 ? { ...options.settings, sitePort: 0 } : options.settings;
  return { ...(await load({ ...options, settings })), traits };
}

/** A path that no benchmark recognizes holds the user's own questions and answers, as GAIA does. */
export async function definitionFor(dataset: string): Promise<BenchmarkDefinition> {
  const found = named(dataset);
  if (found) return found;
  for (const definition of benchmarks) if (await definition.recognizes?.(dataset)) return definition;
  return gaia;
}

/** By the name that a stored run gives its dataset. */
export function traitsOf(name: string): BenchmarkTraits {
  return (named(name) ?? gaia).traits;
}

/** Undefined for a benchmark whose replies can be scored alone. */
export function whyNotRescorable(name: string): string | undefined {
  const { rescorable, stateful } = traitsOf(name);
  return rescorable
    ? undefined
    : `a ${name} task is judged by ${stateful ? `the ${name}'s state` : "a judge of its own"}`;
}

/** A name in any letter case, or else an absolute path, so that a run resumes from any folder. */
export function datasetOf(given: string): string {
  if (/^hf:/i.test(given)) return `hf:${given.slice(3)}`;
  return named(given.toLowerCase())?.name ?? resolve(given);
}

function named(name: string): BenchmarkDefinition | undefined {
  return benchmarks.find((definition) => definition.name === name);
}
