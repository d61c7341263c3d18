import type { Usage } from "../../../core/contract/usage.js";
import type { Pair } from "../paired-test.js";

/** A setting across runs. A value is null where a run does not record it. */
export interface Setting {
  name: string;
  values: (string | null)[];
}

/** One run, measured on the tasks that all the runs share. */
export interface Side {
  /** `A`, `B`, … in the order given. */
  side: string;
  label: string;
  model: string | null;
  score: number;
  max_score: number;
  accuracy: number;
  accuracy_ci95: [number, number];
  by_level: { level: number; score: number; max_score: number }[];
  errors: number;
  avg_time: number | null;
  usage: Usage;
  /** This run's tasks that are left out, because another run lacks them, has other tasks under their ids, or has no verdict. */
  not_shared: string[];
}

/** It holds no gated text. */
export interface Comparison {
  format_version: 1;
  shared_tasks: number;
  runs: Side[];
  /** Each run after the first, against the first earlier run with its model, or else against the first of all. */
  pairs: Pair[];
  differences: Setting[];
  caveats: string[];
}
