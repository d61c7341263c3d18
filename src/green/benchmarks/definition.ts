import type { Benchmark, BenchmarkTraits, Grader, Level, Split } from "../../core/contract/benchmark.js";
import type { OnProgress } from "../../core/contract/progress.js";
import type { GreenSettings } from "../../core/settings/settings.js";

export interface BenchmarkOptions {
  /** A benchmark's name, or an absolute path. */
  dataset: string;
  split: Split;
  level: Level | null;
  grade: Grader;
  settings: GreenSettings;
  onProgress?: OnProgress;
  signal?: AbortSignal;
}

/** Every command reads the definitions, so each imports its own code only when it is asked to load. */
export interface BenchmarkDefinition {
  /** For `--dataset`, and in results. */
  name: string;
  traits: BenchmarkTraits;
  /** Whether a path given as `--dataset` holds this benchmark's tasks. */
  recognizes?(path: string): Promise<boolean>;
  load(options: BenchmarkOptions): Promise<Benchmark>;
}

/** The same from run to run where it is free, so that a served agent's settings and a web cache stay valid. */
const USUAL_SITE_PORT = 9003;

export function onSitePort<T>({ sitePort }: GreenSettings, serve: (port: number) => Promise<T>): Promise<T> {
  return sitePort === undefined ? serve(USUAL_SITE_PORT).catch(() => serve(0)) : serve(sitePort);
}
