import { resolve } from "node:path";
import type { Benchmark, Level, Scorer, Split } from "../../core/contract/benchmark.js";
import { UsageError } from "../../core/contract/errors.js";
import type { OnProgress } from "../../core/contract/progress.js";
import type { GreenSettings } from "../../core/settings/settings.js";
import { loadGaia } from "./gaia/index.js";
import { isShopDataset, loadShop } from "./shop/index.js";

export interface BenchmarkOptions {
  /** `gaia`, `practice`, `shop` or a path. */
  dataset: string;
  split: Split;
  level: Level | null;
  scorer: Scorer;
  settings: GreenSettings;
  onProgress?: OnProgress;
  signal?: AbortSignal;
}

export interface LoadedBenchmark extends Benchmark {
  /** The settings with which our executor reaches the site that this benchmark serves. */
  agentSettings: Record<string, string>;
}

/** The same from run to run where it is free, so that a served agent's settings and a web cache stay valid. */
const USUAL_SITE_PORT = 9003;

export async function loadBenchmark(options: BenchmarkOptions): Promise<LoadedBenchmark> {
  const { dataset, level, settings } = options;
  const port = settings.sitePort;
  const onSitePort = <T>(serve: (port: number) => Promise<T>): Promise<T> =>
    port === undefined ? serve(USUAL_SITE_PORT).catch(() => serve(0)) : serve(port);

  if (dataset === "shop" || (!isNamed(dataset) && (await isShopDataset(dataset)))) {
    if (options.split === "test") throw new UsageError("The shop has no test split.");
    const shop = await onSitePort((port) => loadShop({ path: isNamed(dataset) ? undefined : dataset, level, port }));
    return { ...shop, agentSettings: { GAIA_ALLOW_HOSTS: shop.origin } };
  }
  const benchmark = await loadGaia(options);
  if (dataset !== "practice") return { ...benchmark, agentSettings: {} };
  const { servePracticeWeb } = await import("./practice-web/index.js");
  const web = await onSitePort(servePracticeWeb);
  return {
    ...benchmark,
    agentSettings: { SEARXNG_URL: web.url, GAIA_SEARCH_PROVIDERS: "searxng", GAIA_ALLOW_HOSTS: web.url },
    close: async () => void (await Promise.all([benchmark.close(), web.close()])),
  };
}

export function isNamed(dataset: string): boolean {
  return ["gaia", "practice", "shop"].includes(dataset);
}

/** A name in any letter case, or else an absolute path, so that a run resumes from any folder. */
export function datasetOf(given: string): string {
  return isNamed(given.toLowerCase()) ? given.toLowerCase() : resolve(given);
}
