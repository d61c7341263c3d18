import type { Ledger } from "../core/attempt/budget.js";
import type { Split } from "../core/contract/benchmark.js";
import type { PlacedCommand } from "../core/contract/command.js";
import type { OnProgress } from "../core/contract/progress.js";
import type { Environment } from "../core/settings/environment.js";
import type { ExecutorOptions } from "../core/settings/flags.js";
import type { RunPacer } from "../green/evaluator/pacer.js";
import type { Tally } from "../green/evaluator/tally.js";
import type { AttemptRow, RunEnvironment } from "../green/store/records.js";
import type { StartModel } from "./model.js";

/** Whom a launch evaluates. Our purple's process runs our own agent, or else `command`. */
export type Target =
  { kind: "executor"; command?: PlacedCommand | undefined } | { kind: "remote" | "queue"; url: string };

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
  /** Draws this many tasks at random, in proportion to the levels, and always the same ones. */
  sample?: number;
  /** Sends some tasks once more with a decoy attachment, to catch an agent that looks its answers up. */
  audit?: boolean;
  /** Evaluates another agent: the A2A agent at this URL, or the one of this name in `config`. */
  agent?: string;
  /** Evaluates this command-line agent instead. The four options that follow are for it, and `commandEnv` is `--env`. */
  command?: string[];
  commandEnv?: string[];
  allow?: string[];
  stateTemplate?: string;
  unconfined?: boolean;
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
  /** Its place in a sweep, whose cells share flags that only some of their agents take. */
  cell?: number;
  /** The agent, unless the options name one. */
  target?: Target;
  pacer?: RunPacer;
  ledger?: Ledger;
  /** Awaited once the tasks and the agent are known to be sound, before the run gets its folder. */
  onAgentReady?(): Promise<void>;
  startModel?: StartModel;
}
