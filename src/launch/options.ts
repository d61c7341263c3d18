import type { Ledger } from "../core/attempt/budget.js";
import type { Split } from "../core/contract/benchmark.js";
import type { OnProgress } from "../core/contract/progress.js";
import type { Environment } from "../core/settings/environment.js";
import type { ExecutorOptions } from "../core/settings/flags.js";
import type { Pacer } from "../green/evaluator/pacer.js";
import type { Tally } from "../green/evaluator/schedule.js";
import type { AttemptRow, RunEnvironment } from "../green/store/records.js";
import type { StartModel } from "./model.js";

/** The flags of `gaia launch`, in camel case. */
export interface LaunchOptions extends ExecutorOptions {
  /** `gaia` (the default), `practice`, `shop`, `hf:OWNER/REPO` or a path. */
  dataset?: string;
  split?: Split;
  /** All levels by default. */
  level?: 1 | 2 | 3 | "all" | null;
  /** Positions within the level, ranges of them, task ids or prefixes of ids. */
  taskIds?: string | readonly (string | number)[];
  /** Seconds a task. */
  timeout?: number;
  maxSteps?: number;
  concurrency?: number;
  repeat?: number;
  scorer?: "official" | "tolerant" | "judge";
  /** US dollars. */
  maxCost?: number;
  /** Evaluates the A2A agent at this URL instead of our executor. */
  agent?: string;
  /** Hands the tasks to the workers on this Redis URL instead. */
  queue?: string;
  /** The run folder. By default, a new one under `runs/`. */
  out?: string;
  label?: string;
  resume?: string;
  retryErrors?: boolean;

  /** Stops the run. What has finished is kept. */
  signal?: AbortSignal;
  /** Notices, such as of an outage, and downloads. */
  onProgress?: OnProgress;
  /** Called before the first attempt, and then with each one as it ends. */
  onStart?(dir: string): void;
  onTally?(tally: Tally, row?: AttemptRow): void;
  /** Replaces the process's environment and `.env`. */
  env?: Environment;
}

/** What only our own commands set. */
export interface LaunchExtras {
  rerun?: RunEnvironment["rerun"];
  pacer?: Pacer;
  ledger?: Ledger;
  /** Awaited once the tasks and the agent are known to be sound, before the run gets its folder. */
  onAgentReady?(): Promise<void>;
  startModel?: StartModel;
}
