import type { Ledger } from "../../core/attempt/budget.js";
import type { Prices } from "../../core/contract/prices.js";
import type { GreenSettings } from "../../core/settings/settings.js";
import type { LoadedBenchmark } from "../benchmarks/index.js";
import type { ScorerSources } from "../scoring/scorer.js";
import type { RunWriter } from "../store/folder.js";
import type { RunEnvironment } from "../store/records.js";
import type { RunPacer } from "./pacer.js";
import type { Participant } from "./participant.js";
import type { RunLog } from "./run-log.js";

/** What the operator decides. A request never names any of it. */
export interface EvaluationOptions extends Pick<ScorerSources, "mainModel" | "custom"> {
  settings: GreenSettings;
  /** A benchmark's name, or an absolute path. */
  dataset: string;
  /** Starts or connects to the agent, once the tasks are known to be sound. */
  reachAgent(benchmark: LoadedBenchmark): Promise<Participant>;
  prices?: Prices | undefined;
  runLog: RunLog;
  /** A new folder, or an earlier run to go on with. */
  folder: string | RunWriter;
  label?: string | undefined;
  rerun?: RunEnvironment["rerun"] | undefined;
  maxCost?: number | undefined;
  /** Shared by the cells of a sweep. */
  ledger?: Ledger | undefined;
  /** The run's place in a sweep. */
  cell?: number | undefined;
  retryErrors?: boolean | undefined;
  pacer?: RunPacer | undefined;
  /** The operator chose the agent, so its reports of trouble are believed. */
  trustsAgent?: boolean;
}
