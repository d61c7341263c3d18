// What the page gets, from the offline report and from `gaia view` alike. The browser loads this file.
import { escapeRegExp } from "es-toolkit";
import type { EvalResult } from "../core/contract/result.js";
import type { Comparison, Setting } from "../green/analysis/comparison/types.js";
import type { Scores } from "../green/analysis/paired-test.js";
import type { SweepResult } from "../green/analysis/sweep/types.js";
import type { ToolStatistics } from "../green/analysis/tool-statistics.js";
import type { TaskRecord } from "../green/store/records.js";

/** As many as a sweep has cells. */
export const MAX_RUNS = 64;

export const stateLabels = {
  correct: "Right",
  wrong: "Wrong",
  timeout: "Time-out",
  error: "Error",
  unscored: "Unscored",
  running: "Running",
  cut: "Cut off",
  pending: "Not run",
} as const;
export type AttemptState = keyof typeof stateLabels;

export type RunState = "running" | "stopped" | "finished";

/** What may be published of an attempt, and then what may not. */
export interface AttemptLine {
  run: number;
  repeat: number;
  state: AttemptState;
  isRight?: boolean | null | undefined;
  seconds?: number | undefined;
  waited?: number | undefined;
  steps?: number | undefined;
  tokens?: number | undefined;
  cause?: string | undefined;
  opinion?: string | undefined;
  tools?: string[] | undefined;
  /** Such as `leak`. */
  flags: string[];
  /** The answer, or a running attempt's latest step. */
  text?: string | undefined;
  advice?: string | undefined;
}

export interface TaskLine {
  /** The id, and for another task under an id that an earlier run has, the run's letter too. */
  key: string;
  id: string;
  level: number;
  /** The attachment's type. */
  file: string;
  hasGold: boolean;
  attempts: AttemptLine[];
  question?: string;
  gold?: string;
}

export interface RunData {
  side: string;
  name: string;
  /** What tells it from the other runs. */
  shortName: string;
  startedAt: string;
  state: RunState;
  result: EvalResult;
  isTimed: boolean;
  timeLeft: string;
  tools: ToolStatistics[];
  unreadTraces: number;
  opinionModels: string;
  commands?: { resume: string | false; again: string };
}

export interface SweepData {
  name: string;
  result: SweepResult;
  state: RunState;
  resume?: string;
  /** The viewer's names for the cells. */
  runs?: string[];
}

export interface RunsPage {
  kind: "runs";
  version: string;
  isPublic: boolean;
  /** Absent in an offline report. */
  served?: "alone" | "listed";
  notice?: string;
  sweep?: SweepData | undefined;
  runs: RunData[];
  lines: TaskLine[];
  /** For several runs. The page pairs them itself, against the baseline that its reader picks. */
  versus?: { ids: string[]; scores: Scores[]; comparison: Omit<Comparison, "pairs"> | string } | undefined;
  settings: Setting[];
  labels: Record<"cause" | "opinion", Record<string, string>>;
}

export type ListedRun = Pick<RunData, "startedAt" | "state" | "result"> & { label: string | null; agent: string };

/** A text in place of a run or a sweep says why it cannot be read. */
export interface ListPage {
  kind: "list";
  root: string;
  isSweep: boolean;
  runs: { name: string; run: ListedRun | string }[];
  sweeps: (SweepData | string)[];
}
export type PageData = RunsPage | ListPage | { kind: "problem"; message: string };

export interface CallData {
  name: string;
  /** Such as `failed · 0.5 s`. */
  status: string;
  failed: boolean;
  input: string;
  output?: string;
  holdsGold?: boolean;
  /** What the sub-agent that it started did. */
  turns?: TurnData[] | undefined;
}

/** One entry of a trace, in the words that are shown. */
export interface TurnData {
  kind: "setup" | "side" | "prompt" | "message" | "step" | "thread" | "note" | "warning" | "reply";
  title: string;
  meta?: string;
  member?: string | undefined;
  /** Set for a step of the loop. */
  step?: number | undefined;
  /** The command that asks anew from this step. */
  rerun?: string | undefined;
  text?: string;
  thinking?: string | undefined;
  calls?: CallData[];
  /** File names in the run's `images` folder. */
  images?: string[];
  tags?: { kind: "gold-seen" | "opinion"; text: string }[];
}

export interface AttemptData {
  repeat: number;
  state: AttemptState;
  answer?: string | null;
  error?: string | null;
  cause?: { label: string; detail: string } | undefined;
  opinion?: { label: string; source: string; advice: string } | undefined;
  /** Why a judge model gave its verdict. */
  judgement?: string | undefined;
  probe?: string | undefined;
  facts: string[];
  turns: TurnData[];
}

export interface TaskData {
  key: string;
  task: TaskRecord;
  stepsTitle: string;
  /** The attempts of each run. */
  runs: AttemptData[][];
}

/** A task in which a search found something. With no attempts listed, it was in the task's own text. */
export interface SearchHit {
  key: string;
  /** Each is a run and a repeat. */
  attempts: number[][];
}

/** Ignores case and how long a run of spaces is. A table's bars count as spaces, since the page does not show them. */
export function searchPattern(query: string, flags = ""): RegExp {
  const words = query.trim().split(/\s+/).map(escapeRegExp);
  return new RegExp(words.join("\\s+(?:\\|\\s+)?"), `i${flags}`);
}

export function searchTask({ key, task, runs }: TaskData, pattern: RegExp): SearchHit | undefined {
  const matches = ({ answer, error, judgement, opinion, turns }: AttemptData): boolean =>
    holds([answer, error, judgement, opinion?.advice], pattern) || turnsMatch(turns, pattern);
  const attempts = runs.flatMap((run, at) => run.filter(matches).map(({ repeat }) => [at, repeat]));
  const texts = [task.question, task.gold, task.file_name, task.steps, ...(task.aliases ?? [])];
  return attempts.length > 0 || holds(texts, pattern) ? { key, attempts } : undefined;
}

/** What the agent said, called and got. Its instructions are the same for every task, so of a prompt only attachments count. */
export function turnsMatch(turns: TurnData[], pattern: RegExp): boolean {
  return withInnerTurns(turns).some(({ kind, text = "", thinking, calls = [] }) => {
    if (kind === "prompt") return pattern.test(text.slice(text.indexOf('"""') + 1, text.lastIndexOf('"""') + 1));
    if (kind === "setup" || kind === "side" || kind === "message") return false;
    return holds([text, thinking, ...calls.flatMap(({ name, input, output }) => [name, input, output])], pattern);
  });
}

export function withInnerTurns(turns: TurnData[]): TurnData[] {
  return turns.flatMap((turn) => [turn, ...(turn.calls ?? []).flatMap((call) => call.turns ?? [])]);
}

function holds(texts: (string | null | undefined)[], pattern: RegExp): boolean {
  return texts.some((text) => text && pattern.test(text));
}
