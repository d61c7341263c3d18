// What the browser gets, from the offline report and from `gaia view` alike. It imports this file, so this imports nothing.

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

export interface CallData {
  name: string;
  /** Such as `failed · 0.5 s`. */
  status: string;
  failed: boolean;
  input: string;
  output?: string;
  holdsGold?: boolean;
}

/** One entry of a trace, in the words that are shown. */
export interface TurnData {
  kind: "setup" | "side" | "prompt" | "message" | "step" | "thread" | "note" | "warning" | "reply";
  title: string;
  meta?: string;
  member?: string | undefined;
  /** Set for a step of the loop. */
  step?: number | undefined;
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
  facts: string[];
  turns: TurnData[];
}

export interface TaskData {
  task: {
    task_id: string;
    level: number;
    question: string;
    gold: string | null;
    file_name: string | null;
    steps: string | null;
  };
  stepsTitle: string;
  runs: { side: string; name: string; attempts: AttemptData[] }[];
}

/** An attempt as the task table's filters see it: the run's position, the repeat, the seconds, and `filter:value` tags. */
export type AttemptTags = [run: number, repeat: number, seconds: number | null, tags: string[]];

/** A task in which a search found something. With no attempts listed, it was in the task's own text. */
export interface SearchHit {
  id: string;
  attempts: [run: number, repeat: number][];
}

/** Ignores case and how long a run of spaces is. A table's bars count as spaces, since the page does not show them. */
export function searchPattern(query: string, flags = ""): RegExp {
  const words = query
    .trim()
    .split(/\s+/)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  return new RegExp(words.join("\\s+(?:\\|\\s+)?"), `i${flags}`);
}

export function searchTask({ task, runs }: TaskData, pattern: RegExp): SearchHit | undefined {
  const holds = (texts: Texts): boolean => texts.some((text) => text && pattern.test(text));
  const attempts = runs.flatMap((run, at) =>
    run.attempts.filter((attempt) => holds(attemptTexts(attempt))).map(({ repeat }): [number, number] => [at, repeat]),
  );
  const isHit = attempts.length > 0 || holds([task.question, task.gold, task.file_name, task.steps]);
  return isHit ? { id: task.task_id, attempts } : undefined;
}

type Texts = (string | null | undefined)[];

function attemptTexts({ answer, error, judgement, cause, opinion, turns }: AttemptData): Texts {
  const reasons = [judgement, cause?.label, cause?.detail, opinion?.label, opinion?.advice];
  return [answer, error, ...reasons, ...turns.flatMap(turnTexts)];
}

function turnTexts({ title, meta, member, text, thinking, calls = [], tags = [] }: TurnData): Texts {
  const called = calls.flatMap(({ name, status, input, output }) => [name, status, input, output]);
  return [title, meta, member, text, thinking, ...called, ...tags.map((tag) => tag.text)];
}
