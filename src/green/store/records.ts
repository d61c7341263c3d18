import { mapValues, range } from "es-toolkit";
import { z } from "zod";
import { judgementSchema, traitsSchema } from "../../core/contract/benchmark.js";
import { placedCommandSchema } from "../../core/contract/command.js";
import { agentProfileSchema, modelInfoSchema } from "../../core/contract/profile.js";
import { endedBySchema } from "../../core/contract/solver.js";
import type { TraceEvent } from "../../core/contract/trace.js";
import { addUsage, type Usage, usageSchema } from "../../core/contract/usage.js";

/** The version of the run folder. Raise it only together with a migration: stored runs must keep opening. */
export const RUN_FORMAT_VERSION = 1;

const level = z.literal([1, 2, 3]);

/** The evaluation's settings as used, with every default filled in. */
const runSettingsSchema = z.object({
  /** A benchmark's name, or an absolute path. */
  dataset: z.string(),
  split: z.enum(["validation", "test"]),
  level: level.nullable(),
  task_ids: z.array(z.string()).nullable(),
  shard_index: z.number(),
  num_shards: z.number(),
  num_instances: z.number().nullable(),
  sample: z.number().optional(),
  audit: z.boolean().optional(),
  timeout: z.number(),
  max_steps: z.number(),
  concurrency: z.number(),
  repeat: z.number(),
  /** `official`, `tolerant`, `judge`, or `custom` for one from `--config`. */
  scorer: z.string(),
  judge_model: z.string().optional(),
  max_cost: z.number().nullable(),
});
export type RunSettings = z.infer<typeof runSettingsSchema>;

const productSchema = z.object({ version: z.string(), commit: z.string().nullable(), dirty: z.boolean().nullable() });

const agentSchema = z.object({
  /** Our executor started by the launcher, an agent at a URL, a queue's workers, or a predictions file. */
  kind: z.enum(["executor", "remote", "queue", "predictions"]),
  /** Without credentials. Null for `executor`, whose port changes, and for `predictions`. */
  url: z.string().nullable(),
  /** For `executor`: the settings that start it again, by their names in `.env.example`. Never a key. */
  settings: z.record(z.string(), z.string()),
  /** Every variable that would be in `settings` had it been set. Older runs recorded fewer, and do not list them. */
  recorded: z.array(z.string()).optional(),
  /** For `executor`: the command-line agent that ran in place of our loop. Never a key. */
  command: placedCommandSchema.optional(),
  card: z.object({ name: z.string(), version: z.string(), description: z.string() }).nullable(),
  profile: agentProfileSchema.nullable(),
  /** Set once an endpoint refused something. `profile.model` is then what was really sent, and this what was asked for. */
  adapted: z.object({ notes: z.array(z.string()), requested: modelInfoSchema.nullable() }).optional(),
});

/** A resume by another version of our agent than the one before. */
const upgradeSchema = z.object({
  at: z.string(),
  attempts_before: z.number(),
  product: productSchema,
  agent: agentSchema,
  /** A sentence for each difference between the two profiles. */
  changes: z.array(z.string()),
});

/** `environment.json`. */
export const environmentSchema = z.object({
  format_version: z.literal(RUN_FORMAT_VERSION),
  started_at: z.string(),
  label: z.string().nullable(),
  settings: runSettingsSchema,
  dataset: z.object({
    name: z.string(),
    revision: z.string().nullable(),
    tasks_in_level: z.number(),
    traits: traitsSchema.optional(),
  }),
  product: productSchema,
  machine: z.object({ cpu: z.string(), cores: z.number(), memory_gb: z.number(), os: z.string(), node: z.string() }),
  agent: agentSchema,
  /** Set by `gaia rerun`. Such a run has no overall accuracy unless `confirm` is true. */
  rerun: z
    .object({ of: z.string(), only: z.string(), confirm: z.boolean(), from_step: z.number().optional() })
    .nullable(),
  /** With `audit`: the ids of the tasks that are probed. */
  probed: z.array(z.string()).optional(),
  upgrades: z.array(upgradeSchema).optional(),
});
export type RunEnvironment = z.infer<typeof environmentSchema>;

export type Setup = Pick<RunEnvironment, "product" | "agent">;

export function latestSetup(environment: RunEnvironment): Setup {
  return environment.upgrades?.at(-1) ?? environment;
}

/** A line of `tasks.jsonl`. */
export const taskRecordSchema = z.object({
  task_id: z.string(),
  level,
  question: z.string(),
  gold: z.string().nullable(),
  aliases: z.array(z.string()).optional(),
  file_name: z.string().nullable(),
  file_hash: z.string().optional(),
  steps: z.string().nullable(),
});
export type TaskRecord = z.infer<typeof taskRecordSchema>;

/** What can cost a task through no fault of the agent, and yet is no ground for running it again. Each is a note's kind. */
const obstacleSchema = z.enum(["search_blocked", "browser_timeout", "token_limit"]);
export type Obstacle = z.infer<typeof obstacleSchema>;

export function obstacleIn(event: TraceEvent): Obstacle[] {
  return event.type === "note" ? obstacleSchema.options.filter((kind) => kind === event.kind) : [];
}

/** A line of `matrix.jsonl`: one finished attempt. */
export const attemptRowSchema = z.object({
  task_id: z.string(),
  repeat_index: z.number().int().nonnegative(),
  level,
  /** Null when the task has no gold. */
  is_correct: z.boolean().nullable(),
  status: z.enum(["answered", "timeout", "error"]),
  predicted_answer: z.string().nullable(),
  reply: z.string().nullable(),
  ended_by: endedBySchema.nullable(),
  error: z.string().nullable(),
  usage: usageSchema.nullable(),
  started_at: z.string(),
  /** Seconds. */
  elapsed_time: z.number(),
  /** Seconds spent waiting for the endpoint, which `elapsed_time` leaves out. */
  waited_time: z.number().optional(),
  /** It went on from unscored attempts, named by their `started_at`. Its usage and times include theirs. */
  continues: z.array(z.string()).optional(),
  obstacles: z.array(obstacleSchema).optional(),
  judgement: judgementSchema.optional(),
});
export type AttemptRow = z.infer<typeof attemptRowSchema>;

/** A line of `unscored.jsonl`: an attempt that was paid for and does not count. It has no verdict, so nothing can go by one. */
export const unscoredSchema = attemptRowSchema
  .omit({ level: true, is_correct: true, status: true, predicted_answer: true, obstacles: true })
  .extend({
    cause: z.enum(["endpoint", "lost", "suspended", "outage", "fatal", "streak", "interrupted", "unjudged"]),
    /** With `unjudged`, the answer that a resume will judge. */
    reply: z.string().nullish(),
    ended_by: endedBySchema.nullish(),
  });
export type UnscoredAttempt = z.infer<typeof unscoredSchema>;

/** A run folder, read. Traces stay on disk until `readTrace` asks for one. */
export interface StoredRun {
  dir: string;
  environment: RunEnvironment;
  tasks: TaskRecord[];
  /** The last row per task and repeat, in task order. */
  rows: AttemptRow[];
  /** Earlier rows that a retry replaced. They count as spent, never as scored. */
  superseded: AttemptRow[];
  /** Those of probes too. See `probeIndex`. */
  unscored: UnscoredAttempt[];
  /** The lines of `probes.jsonl`. */
  probes: AttemptRow[];
  /** Set when `dir` is another harness's file, which records no settings. */
  source?: "atomic-agent";
}

export type AttemptId = Pick<AttemptRow, "task_id" | "repeat_index">;

/** An audit's probe is stored and traced as one more repeat than the run has. */
export function probeIndex({ settings }: RunEnvironment): number {
  return settings.repeat;
}

export function attemptKey(row: AttemptId): string {
  return `${row.repeat_index}:${row.task_id}`;
}

/** Tells one try at an attempt from its others, by when it started. */
export function tryKey(attempt: AttemptId & { started_at: string }): string {
  return `${attempt.started_at} ${attemptKey(attempt)}`;
}

export function isSameAttempt(one: AttemptId, other: AttemptId): boolean {
  return one.task_id === other.task_id && one.repeat_index === other.repeat_index;
}

export function attemptIds(tasks: readonly TaskRecord[], repeat: number): AttemptId[] {
  return tasks.flatMap(({ task_id }) => range(repeat).map((repeat_index) => ({ task_id, repeat_index })));
}

export function tasksById({ tasks }: StoredRun): Map<string, TaskRecord> {
  return new Map(tasks.map((task) => [task.task_id, task]));
}

export function questionOf({ tasks }: StoredRun, { task_id }: AttemptId): string {
  return tasks.find((task) => task.task_id === task_id)?.question ?? "";
}

/** What is stored of any attempt, scored or not. */
export type PaidAttempt = Omit<UnscoredAttempt, "cause">;

export function paidAttempts({ superseded, unscored, rows, probes }: StoredRun): PaidAttempt[] {
  return [...superseded, ...unscored, ...rows, ...probes];
}

/** In milliseconds since the epoch. */
export function endOf({ started_at, elapsed_time, waited_time = 0 }: PaidAttempt): number {
  return (Date.parse(started_at) || 0) + (elapsed_time + waited_time) * 1000;
}

/** What a trace shows beyond that which these entries have counted of it. */
export function uncountedUsage(traced: Usage, entries: readonly PaidAttempt[]): Usage {
  const counted = addUsage(entries.map(({ usage }) => usage));
  return mapValues(traced, (value, field) => {
    const left = value && value - (counted[field] ?? 0);
    // Sums of dollars differ by their order.
    return left && left < 1e-9 ? 0 : left;
  });
}

/** Builds a run from the rows in the order that they were written. */
export function assembleRun(
  head: Pick<StoredRun, "dir" | "environment" | "tasks"> & Partial<StoredRun>,
  written: readonly AttemptRow[],
): StoredRun {
  const last = new Map(written.map((row) => [attemptKey(row), row]));
  const positions = new Map(head.tasks.map((task, position) => [task.task_id, position]));
  const positionOf = (row: AttemptRow): number => positions.get(row.task_id) ?? 0;
  const rows = [...last.values()].sort((a, b) => positionOf(a) - positionOf(b) || a.repeat_index - b.repeat_index);
  const superseded = written.filter((row) => last.get(attemptKey(row)) !== row);
  const { unscored = [], probes = [] } = head;
  return { ...head, rows, superseded, probes, unscored: withoutContinued(unscored, [...written, ...probes]) };
}

/** An attempt that went on later, or whose answer was judged later, is listed once. */
function withoutContinued(unscored: UnscoredAttempt[], rows: readonly AttemptRow[]): UnscoredAttempt[] {
  if (unscored.length === 0) return [];
  const all = [...unscored, ...rows];
  const latest = new Map(all.map((attempt) => [tryKey(attempt), attempt]));
  const parts = all.flatMap((attempt) => attempt.continues?.map((started_at) => ({ ...attempt, started_at })) ?? []);
  const continued = new Set(parts.map(tryKey));
  return unscored.filter((attempt) =>
    attempt.cause === "unjudged" ? latest.get(tryKey(attempt)) === attempt : !continued.has(tryKey(attempt)),
  );
}

/** A rerun of failures can only go up, so it has no accuracy and is no side of a comparison. */
export function isFailuresOnly({ rerun }: RunEnvironment): boolean {
  return rerun !== null && !rerun.confirm;
}

/** Answers that came from a file have no times. */
export function isTimed(run: StoredRun): boolean {
  return run.environment.agent.kind !== "predictions" || run.source !== undefined;
}
