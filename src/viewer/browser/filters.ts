import { compact, mean } from "es-toolkit";
import { type Pair, pairsOf } from "../../green/analysis/paired-test.js";
import {
  type AttemptLine,
  type RunData,
  type RunsPage,
  type SearchHit,
  searchPattern,
  stateLabels,
  type TaskLine,
} from "../data.js";
import { change } from "./address.js";

const TAG_FILTERS = ["result", "level", "cause", "file", "opinion", "tool", "run"];
const CHANGES = { only_b: "fixed", only_a: "broken", both: "both", neither: "neither" } as const;

export const resultLabels: Record<string, string> = {
  ...{ fixed: "Fixed", broken: "Broken", both: "Still right", neither: "Still wrong", differs: "Runs differ" },
  ...stateLabels,
  ...{
    unfinished: "Not finished",
    unstable: "Unstable across repeats",
    leak: "Leak withheld",
    decoy: "Right with a decoy",
  },
};

/** A task as the table shows it against the baseline. */
export interface Row extends TaskLine {
  /** By run. */
  changes: (string | undefined)[];
  differs: boolean;
  /** For each attempt, the `filter:value` tags that it passes. */
  tags: string[][];
}

export function attemptsOf({ lines, runs }: RunsPage, run: RunData): (AttemptLine & { line: TaskLine })[] {
  return lines.flatMap((line) => line.attempts.flatMap((each) => (runs[each.run] === run ? { ...each, line } : [])));
}

export function meanOf(
  attempts: AttemptLine[],
  value: (attempt: AttemptLine) => number | undefined,
): number | undefined {
  const values = attempts.flatMap((attempt) => (attempt.isRight === undefined ? [] : (value(attempt) ?? [])));
  return values.length > 0 ? mean(values) : undefined;
}

export const shareRight = (attempts: AttemptLine[]): number | undefined =>
  meanOf(attempts, ({ isRight }) => Number(isRight));

/** The one pairing that the figures, the tags and the filters all use. Tasks on which the runs differ come first. */
export function againstBaseline({ runs, lines, versus }: RunsPage, baseline: number): { pairs: Pair[]; rows: Row[] } {
  const pairs = versus ? pairsOf(versus.scores, versus.ids, () => baseline) : [];
  const changesIn = runs.map(({ side }) => {
    const ids = Object.entries(pairs.find(({ b }) => b === side)?.task_ids ?? {});
    return new Map(ids.flatMap(([outcome, some]) => some.map((id) => [id, CHANGES[outcome as keyof typeof CHANGES]])));
  });
  const rows = lines.map((line): Row => {
    const ofRuns = runs.map((_, at) => line.attempts.filter(({ run }) => run === at));
    const changes = changesIn.map((of) => of.get(line.key));
    const differs = new Set(ofRuns.flatMap((attempts) => shareRight(attempts) ?? [])).size > 1;
    const tags = line.attempts.map(({ run, state, isRight, cause, opinion, tools = [], flags }) => {
      // A task opens on the first attempt that passes, so a change is tagged on the attempts that show it.
      const shown = (run === baseline ? changes : [changes[run]]).filter(
        (each) => each !== (Boolean(isRight) === (run === baseline) ? "fixed" : "broken"),
      );
      const isUnstable = isRight === false && ofRuns[run]?.some((other) => other.isRight);
      const result = [state, isRight === undefined && "unfinished", isUnstable && "unstable", differs && "differs"];
      const ofTask = { run: runs[run]?.side, level: line.level, file: line.file };
      return tagsOf({ result: [...result, ...flags, ...shown], ...ofTask, cause, opinion, tool: tools });
    });
    return { ...line, changes, differs, tags };
  });
  return { pairs, rows: rows.sort((a, b) => Number(b.differs) - Number(a.differs)) };
}

function tagsOf(filters: Record<string, unknown>): string[] {
  return Object.entries(filters).flatMap(([name, given]) => compact([given].flat()).map((value) => `${name}:${value}`));
}

/** Gives a row's attempts that pass every filter by themselves. */
export function matcher(page: RunsPage, address: URLSearchParams, hits: SearchHit[]): (row: Row) => AttemptLine[] {
  const wanted = TAG_FILTERS.flatMap((name) => tagsOf({ [name]: address.get(name) }));
  const [from, to] = address.get("time")?.split("-") ?? [];
  const pattern = searchPattern(address.get("search") ?? "");
  const found = new Map(hits.map(({ key, attempts }) => [key, attempts.map(String)]));
  return ({ key, id, tags, attempts }) =>
    attempts.filter(({ run, repeat, seconds = -1, isRight, cause = "", flags }, at) => {
      const inTime =
        from === undefined || (isRight !== undefined && seconds >= Number(from) && seconds < Number(to || Infinity));
      const hit = found.get(key);
      const isFound =
        hit?.length === 0 ||
        hit?.includes(`${run},${repeat}`) ||
        pattern.test([id, page.labels.cause[cause], ...flags].join("\0"));
      return inTime && isFound && wanted.every((tag) => tags[at]?.includes(tag));
    });
}

/** Shows the tasks that pass this filter alone, and takes the reader there. */
export function filterBy(filter: Record<string, string>): void {
  change({ ...Object.fromEntries([...TAG_FILTERS, "time", "search"].map((name) => [name, null])), ...filter });
  setTimeout(() => {
    const section = document.getElementById("tasks");
    (section?.querySelector<HTMLElement>(".open") ?? section)?.focus({ preventScroll: true });
    section?.scrollIntoView();
  });
}
