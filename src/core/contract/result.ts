import { z } from "zod";
import { usageSchema } from "./usage.js";

export const RESULT_FORMAT_VERSION = 1;

const count = z.number().int().nonnegative();
const percent = z.number().min(0).max(100).nullable();
const seconds = z.number().nonnegative();
const level = z.literal([1, 2, 3]);

const taskResultSchema = z.object({
  task_id: z.string(),
  repeat_index: count,
  level,
  /** Null when the task has no gold. */
  is_correct: z.boolean().nullable(),
  status: z.enum(["answered", "timeout", "error"]),
  elapsed_time: seconds,
});

/**
 * What an evaluation publishes. It must never hold a question, an answer, an error's text or a path.
 * Each field keeps one type, because leaderboards read many results as one table.
 */
export const evalResultSchema = z.object({
  format_version: z.literal(RESULT_FORMAT_VERSION),
  dataset: z.string(),
  dataset_revision: z.string().nullable(),
  split: z.enum(["validation", "test"]),
  /** Null for all levels. */
  level: level.nullable(),
  tasks_in_level: count,
  /** The size of the random sample, for a run of one. */
  sample: count.nullable().default(null),
  shard_index: count,
  num_shards: count,
  scorer: z.string(),
  /** With the scorer `judge`: its model, and what its verdicts cost in US dollars, which `usage` leaves out. */
  judge_model: z.string().nullable().default(null),
  judge_cost: z.number().nonnegative().nullable().default(null),
  timeout: seconds,
  repeat: count,
  /** Null when the agent does not say, as is `model`. */
  strategy: z.string().nullable(),
  model: z.string().nullable(),
  label: z.string().nullable(),
  /** Set for a run made by `gaia rerun`. */
  rerun: z.object({ only: z.string(), confirm: z.boolean(), from_step: count.nullable().default(null) }).nullable(),
  /** Says that a score on the practice set is no GAIA score. */
  notice: z.string().nullable(),
  /** Such as `0.1.0, 0.2.0`, where a resume went on under another version of our agent. */
  mixed_versions: z.string().nullable().default(null),
  complete: z.boolean(),
  /** Selected attempts that have not ended. They count in `max_score` and have no row. */
  unfinished: count,
  /** Right attempts. Null when no task has gold, as is `max_score`. */
  score: count.nullable(),
  max_score: count.nullable(),
  /** Null unless the run is scored, complete and more than a rerun of failures; so are the five that follow. */
  accuracy: percent,
  pass_rate: percent,
  accuracy_ci95: z.tuple([z.number(), z.number()]).nullable(),
  /** With repeats: tasks right at least once. */
  pass_at_k: percent,
  /** With repeats: tasks right every time. */
  pass_all_k: percent.default(null),
  /** With repeats: tasks whose most frequent answer is right. */
  majority_vote: percent,
  /** Attempts that ended in a time-out or an error. */
  errors: count,
  timeouts: count,
  empty_answers: count,
  /** Attempts that ended in an error and were run again. */
  retried_errors: count,
  /** Attempts that were not scored but run again, since an endpoint's trouble, a lost request or a suspension spoiled them. */
  trouble_repeats: count.default(0),
  /** Seconds, summed over attempts, that were spent waiting for the endpoint and did not count against a task. */
  waited_time: seconds.default(0),
  /** Tasks that failed in an attempt in which search was blocked; likewise the two that follow. */
  failed_with_search_blocked: count.default(0),
  failed_with_browser_timeout: count.default(0),
  failed_with_token_limit: count.default(0),
  /** Tasks on which the leak guard withheld something. Null for an agent that was not given our tools. */
  tasks_with_leaks: count.nullable(),
  /** For a wrapped command: whether it ran in the sandbox. */
  confined: z.boolean().nullable().default(null),
  /** With `--web-replay`: requests that the stored web could not answer. */
  replay_misses: count.nullable().default(null),
  /** With `--audit`: tasks that were also sent with a decoy attachment, and how many of those still got the gold answer. */
  audit: z.object({ probes: count, right: count, suspect: z.boolean() }).nullable().default(null),
  /** What the probes cost in US dollars, which `usage` leaves out. */
  audit_cost: z.number().nonnegative().nullable().default(null),
  /** The wall time during which attempts ran. */
  time_used: seconds,
  avg_time: seconds,
  /** All that was spent, retried and unscored attempts included. */
  usage: usageSchema,
  by_level: z.array(z.object({ level, score: count.nullable(), max_score: count.nullable() })),
  task_results: z.array(taskResultSchema),
});
export type EvalResult = z.infer<typeof evalResultSchema>;
