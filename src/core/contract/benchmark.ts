import { z } from "zod";
import { UsageError } from "./errors.js";
import type { Attachment, Attempt } from "./solver.js";

export type Level = 1 | 2 | 3;
export type Split = "validation" | "test";

/** A task as the green knows it. `gold` and `steps` must never reach an agent. */
export interface BenchmarkTask {
  id: string;
  level: Level;
  question: string;
  /** Null when the task cannot be scored. */
  gold: string | null;
  /** Other answers that are right too. They are as secret as `gold`. */
  aliases?: string[] | undefined;
  fileName: string | null;
  /** Of the attachment, where the dataset can change under its name. */
  fileHash?: string | undefined;
  /** The dataset's worked solution. */
  steps: string | null;
}

const amount = z.number().nonnegative().nullable();

/** Why a model gave its verdict, and what that took. The cost is in US dollars, and no part of the agent's. */
export const judgementSchema = z.object({
  reason: z.string(),
  prompt_tokens: amount,
  completion_tokens: amount,
  cost: amount,
});
export type Judgement = z.infer<typeof judgementSchema>;

export interface Verdict {
  predicted: string;
  /** Null for a task without gold. */
  correct: boolean | null;
  judgement?: Judgement | undefined;
}

/** One attempt's copy of a task. */
export interface OpenTask {
  question: { text: string; files: Attachment[] };
  /** It may wait, as for a model's opinion, outside the task's time. The signal aborts when the run stops. */
  judge(attempt: Attempt, options: { signal: AbortSignal }): Verdict | Promise<Verdict>;
  close(): Promise<void>;
}

/** What other code asks about a benchmark, in place of its name. */
export const traitsSchema = z.object({
  /** Each attempt changes a site of its own on this machine, which rules out voting, a web cache and workers. */
  stateful: z.boolean(),
  /** A verdict follows from the reply, the gold and a scorer alone, so stored replies can be scored again. */
  rescorable: z.boolean(),
  /** Its test split may be GAIA's, which the leaderboard takes. */
  submittable: z.boolean(),
  /** The heading of a task's `steps`. */
  stepsTitle: z.string(),
  /** What every result must say beside its score. */
  notice: z.string().optional(),
});
export type BenchmarkTraits = z.infer<typeof traitsSchema>;

export interface Benchmark {
  /** Public, so never a path: the name of its definition, or `local` for a user's own files. */
  name: string;
  revision: string | null;
  split: Split;
  /** Every task of the level that was asked for, in the dataset's order. */
  tasks: BenchmarkTask[];
  /** The variables with which our executor reaches a site that this benchmark serves. */
  agentSettings?: Record<string, string>;
  /** Fetches and checks what these tasks need, so that nothing is found missing once a clock runs. */
  prepare(tasks: BenchmarkTask[]): Promise<void>;
  open(task: BenchmarkTask): Promise<OpenTask>;
  close(): Promise<void>;
}

export type Scorer = (answer: string, gold: string) => boolean;

export type TaskFacts = Pick<BenchmarkTask, "id" | "question" | "level">;

/** The scorer of a `--config` module. */
export type CustomScorer = (answer: string, gold: string, task: TaskFacts) => boolean | Promise<boolean>;

export type GradedTask = TaskFacts & Pick<BenchmarkTask, "aliases">;

export interface Grade {
  correct: boolean;
  judgement?: Judgement;
}

/** Whichever scorer a run uses, in the one form that a benchmark calls. */
export type Grader = (
  answer: string,
  gold: string,
  task: GradedTask,
  options: { signal: AbortSignal },
) => Promise<Grade>;

/** A level as people and other teams' scenarios write it: `2`, `"l2"`, `"Level 2"`. All levels is null. */
export function parseLevel(given: string | number): Level | null {
  const text = String(given).trim().toLowerCase();
  if (text === "all") return null;
  const digit = /^(?:l|level[ _]?)?([123])(?:\.0+)?$/.exec(text)?.[1];
  if (!digit) throw new UsageError(`There is no level "${given}". The level must be 1, 2, 3 or all.`);
  return Number(digit) as Level;
}
