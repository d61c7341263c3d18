import { basename, dirname, join } from "node:path";
import { GaiaError, UsageError } from "../../core/contract/errors.js";
import { isRunFolder, readRun } from "../store/reader.js";
import { isFailuresOnly, type StoredRun } from "../store/records.js";
import { caveatsOf } from "./caveats.js";
import type { Setting } from "./comparison/types.js";
import { type Cause, causes, diagnoseRun } from "./diagnosis.js";
import { conclusionOf, type Pairing } from "./paired-test.js";
import { idsOutside, narrowed, pairRuns, sharedTaskIds } from "./pairing.js";
import { differencesOf } from "./settings.js";
import { hasFailed, scoredTasks } from "./summary.js";

/** These settings differ because it is a rerun. */
const OF_SELECTION = ["rerun", "shard", "num_instances"];

/** `wrong` is any failure, whatever its cause. */
export type Only = readonly (Cause | "wrong")[];

export function parseOnly(text: string): Only {
  const known = ["wrong", ...causes] as const;
  return text.split(",").map((word) => {
    const choice = known.find((each) => each === word.trim().toLowerCase());
    if (!choice) throw new UsageError(`--only takes ${known.join(", ")}, or several with commas; not "${word}".`);
    return choice;
  });
}

export interface RerunChoice {
  failed: string[];
  /** The tasks to run, in the old run's order. */
  ids: string[];
  causes: Map<Cause, Set<string>>;
}

/**
 * A confirmation takes every task that has a result, failures of other causes too. Without those, its accuracy would
 * be too high, and its test would count the tasks that broke by chance but not all that passed by chance.
 */
export function chooseTasks(old: StoredRun, only: Only, confirm: boolean): RerunChoice {
  if (confirm && isFailuresOnly(old.environment)) {
    const origin = old.environment.rerun?.of;
    throw new UsageError(`${old.dir} holds only failures. Confirm against the run that it came from: ${origin}`);
  }
  if (confirm && scoredTasks(old).size === 0)
    throw new UsageError(`${old.dir} has no task with a gold answer, so there is nothing to confirm.`);
  const byCause = new Map<Cause, Set<string>>();
  const failed = new Set<string>();
  for (const { task_id, cause } of diagnoseRun(old)) {
    byCause.set(cause, (byCause.get(cause) ?? new Set<string>()).add(task_id));
    if (only.includes("wrong") || only.includes(cause)) failed.add(task_id);
  }
  const ids = confirm ? new Set(old.rows.map((row) => row.task_id)) : failed;
  return { failed: [...failed], ids: [...ids], causes: byCause };
}

/** The run that a rerun came from: where it was then, or beside the rerun if both were moved. */
export function originOf({ dir, environment: { rerun } }: Pick<StoredRun, "dir" | "environment">): StoredRun {
  if (!rerun) throw new UsageError(`${dir} was not made by gaia rerun.`);
  const folder = [rerun.of, join(dirname(dir), basename(rerun.of))].find((path) => path !== dir && isRunFolder(path));
  if (!folder)
    throw new GaiaError(`${dir} is a rerun of ${rerun.of}, which is gone. Put it back, or beside the rerun.`);
  return readRun(folder);
}

/** What a rerun changed, by task id. With repeats, `fixed` is right more often than before and `broken` less often. */
export interface RerunVerdict {
  rerun_of: string;
  run_folder: string;
  fixed: string[];
  broken: string[];
  still_failing: string[];
  still_passing: string[];
  /** Tasks that lack a gold answer, lack an attempt in either run, or have changed. */
  not_judged: string[];
  /** Null unless the rerun is a finished confirmation, as are the two that follow. */
  test: Pairing["test"] | null;
  p_value: number | null;
  conclusion: string | null;
  /** Each with the old value first. */
  differences: Setting[];
  caveats: string[];
}

export function verdictOfRerun(old: StoredRun, rerun: StoredRun): RerunVerdict {
  const before = narrowed(old, new Set(rerun.tasks.map((task) => task.task_id)));
  const ids = sharedTaskIds([before, rerun]);
  const pairing = pairRuns(before, rerun, ids);
  const { only_a, only_b, both, neither } = pairing.task_ids;
  const failing = new Set(rerun.rows.filter(hasFailed).map((row) => row.task_id));
  const isFinished = rerun.rows.length === rerun.tasks.length * rerun.environment.settings.repeat;
  const isTested = isFinished && ids.length > 0 && !isFailuresOnly(rerun.environment);
  // The rerun's own result states what holds for it, so only the old run's caveats and the joint ones are left.
  const caveats = caveatsOf([before, rerun], ids).filter((caveat) => !/^(A, )?B: /.test(caveat));
  return {
    rerun_of: old.dir,
    run_folder: rerun.dir,
    fixed: only_b,
    broken: only_a,
    still_failing: [...neither, ...both.filter((id) => failing.has(id))],
    still_passing: both.filter((id) => !failing.has(id)),
    not_judged: idsOutside(rerun, ids),
    test: isTested ? pairing.test : null,
    p_value: isTested ? pairing.p_value : null,
    conclusion: isTested ? conclusionOf(pairing, "the old run", "the rerun").replace(/^the/, "The") : null,
    differences: differencesOf([old, rerun]).filter(({ name }) => !OF_SELECTION.includes(name)),
    caveats: caveats.map((caveat) => caveat.replace(/^A: /, "In the old run: ")),
  };
}
