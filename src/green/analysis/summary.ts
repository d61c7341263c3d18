import { compact, isNotNil, partition, pick, sumBy } from "es-toolkit";
import { tally } from "../../core/answers/tally.js";
import { type EvalResult, RESULT_FORMAT_VERSION } from "../../core/contract/result.js";
import { addUsage } from "../../core/contract/usage.js";
import { auditOf } from "../audit/verdict.js";
import { traitsOf } from "../benchmarks/index.js";
import {
  type AttemptRow,
  endOf,
  isFailuresOnly,
  type Obstacle,
  type PaidAttempt,
  probeIndex,
  type RunEnvironment,
  type StoredRun,
  type TaskRecord,
} from "../store/records.js";
import { obstaclesOf } from "../store/traces.js";
import { publicLabel, withoutFolders } from "./publish.js";
import { mean, percentInterval, round, roundPercentages, toPercent, totalCost } from "./statistics.js";

/** The result as it is stored and published. */
export function summarize(run: StoredRun): EvalResult {
  return roundPercentages(summarizeUnrounded(run));
}

/** The result from which text and charts are made. */
export function summarizeUnrounded(run: StoredRun): EvalResult {
  const { environment, tasks, rows, superseded, probes } = run;
  const { settings, dataset, agent, rerun, upgrades } = environment;
  const { sample, repeat } = settings;
  const unfinished = Math.max(0, tasks.length * repeat - rows.length);
  const scored = scoredTasks(run);
  const scoreOf = (some: TaskRecord[]): Pick<EvalResult, "score" | "max_score"> => {
    const found = compact(some.map((task) => scored.get(task.task_id)));
    if (some.length > 0 && found.length === 0) return { score: null, max_score: null };
    return { score: sumBy(found, countRight), max_score: found.length * repeat };
  };
  const [unscoredProbes, unscored] = partition(run.unscored, (each) => each.repeat_index === probeIndex(environment));
  const spent = [...superseded, ...unscored, ...rows];
  const { strategy = null, facts = {} } = agent.profile ?? {};
  const usage = { ...addUsage(spent.map((row) => row.usage)), cost: totalCost(spent.map((row) => row.usage?.cost)) };
  const groups = unfinished > 0 || isFailuresOnly(environment) ? [] : [...scored.values()];
  const accuracy = groups.length > 0 ? toPercent(mean(groups.map(taskMean))) : null;
  const ofRepeats = (passes: (rows: AttemptRow[]) => boolean): number | null =>
    groups.length > 0 && repeat > 1 ? toPercent(groups.filter(passes).length / groups.length) : null;
  const failedWith = (obstacle: Obstacle): number =>
    countTasks(rows.filter((row) => hasFailed(row) && obstaclesOf(run, row).includes(obstacle)));
  const guarded = strategy === "wrap" && !facts.leak_guard ? [] : spent.filter((row) => isNotNil(row.usage?.leaks));
  const waited = sumBy(spent, (row) => row.waited_time ?? 0);
  const isSample = sample && sample < dataset.tasks_in_level;
  return {
    format_version: RESULT_FORMAT_VERSION,
    dataset: dataset.name,
    dataset_revision: dataset.revision,
    split: settings.split,
    level: settings.level,
    tasks_in_level: dataset.tasks_in_level,
    sample: isSample ? Math.min(sample, settings.num_shards > 1 ? Infinity : tasks.length) : null,
    shard_index: settings.shard_index,
    num_shards: settings.num_shards,
    scorer: settings.scorer,
    judge_model: settings.judge_model ? withoutFolders(settings.judge_model) : null,
    judge_cost: totalCost(spent.map((row) => row.judgement?.cost)),
    timeout: settings.timeout,
    repeat,
    strategy,
    model: modelName(environment),
    label: environment.label && publicLabel(environment.label),
    rerun: rerun && { only: rerun.only, confirm: rerun.confirm, from_step: rerun.from_step ?? null },
    notice: traitsOf(dataset).notice ?? null,
    mixed_versions: upgrades ? [environment, ...upgrades].map(({ product }) => product.version).join(", ") : null,
    complete: unfinished === 0,
    unfinished,
    ...scoreOf(tasks),
    accuracy,
    pass_rate: accuracy,
    accuracy_ci95: accuracy === null ? null : percentInterval(groups.map(taskMean), repeat),
    pass_at_k: ofRepeats((rows) => taskMean(rows) > 0),
    pass_all_k: ofRepeats((rows) => taskMean(rows) === 1),
    majority_vote: ofRepeats(isMajorityRight),
    errors: rows.filter((row) => row.status !== "answered").length,
    timeouts: rows.filter((row) => row.status === "timeout").length,
    empty_answers: rows.filter(isEmptyAnswer).length,
    retried_errors: superseded.filter((row) => row.status === "error").length,
    trouble_repeats: unscored.filter(({ cause }) => cause !== "interrupted" && cause !== "unjudged").length,
    waited_time: round(waited, 3),
    failed_with_search_blocked: failedWith("search_blocked"),
    failed_with_browser_timeout: failedWith("browser_timeout"),
    failed_with_token_limit: failedWith("token_limit"),
    tasks_with_leaks: guarded.length > 0 ? countTasks(guarded.filter((row) => row.usage?.leaks)) : null,
    confined: strategy === "wrap" ? (facts.sandbox ?? "none") !== "none" : null,
    replay_misses: facts.web_cache === "replay" ? (usage.web_cache_misses ?? 0) : null,
    audit: settings.audit ? auditOf(probes) : null,
    audit_cost: totalCost([...probes, ...unscoredProbes].flatMap((row) => [row.usage?.cost, row.judgement?.cost])),
    time_used: round(busySeconds(spent), 3),
    avg_time: round(mean(rows.map((row) => row.elapsed_time)), 3),
    usage,
    by_level: ([1, 2, 3] as const).flatMap((level) => {
      const ofLevel = tasks.filter((task) => task.level === level);
      return ofLevel.length > 0 ? [{ level, ...scoreOf(ofLevel) }] : [];
    }),
    task_results: rows.map((row) => ({
      ...pick(row, ["task_id", "repeat_index", "level", "is_correct", "status"]),
      elapsed_time: round(row.elapsed_time, 3),
    })),
  };
}

/** A wrapped command has no model of ours, only the name that its operator gave. */
export function modelName({ agent }: RunEnvironment): string | null {
  const name = agent.profile?.model?.name ?? agent.profile?.facts.model;
  return typeof name === "string" ? withoutFolders(name) : null;
}

export function stepsTitle({ environment: { dataset } }: StoredRun): string {
  return traitsOf(dataset).stepsTitle;
}

export function isEmptyAnswer(row: AttemptRow): boolean {
  return row.status === "answered" && !row.predicted_answer?.trim();
}

export function countRight(rows: readonly AttemptRow[] = []): number {
  return rows.filter((row) => row.is_correct).length;
}

export function taskMean(rows: readonly AttemptRow[]): number {
  return mean(rows.map((row) => Number(row.is_correct === true)));
}

/** The attempts of each task that can be scored. The verdict counts too, since the shop judges without a gold text. */
export function scoredTasks(run: StoredRun): Map<string, AttemptRow[]> {
  const groups = new Map(run.tasks.map((task): [string, AttemptRow[]] => [task.task_id, []]));
  for (const row of run.rows) groups.get(row.task_id)?.push(row);
  for (const { task_id, gold } of run.tasks) {
    if (gold === null && !groups.get(task_id)?.some((row) => row.is_correct !== null)) groups.delete(task_id);
  }
  return groups;
}

/** The vote must not see the verdicts. An attempt without an answer abstains, and a tie goes to the earliest. */
function isMajorityRight(rows: AttemptRow[]): boolean {
  const ballots = rows
    .filter((row) => row.status === "answered" && !isEmptyAnswer(row))
    .map((row) => ({ answer: row.predicted_answer ?? "", isRight: row.is_correct === true }));
  const [winner] = tally(ballots);
  return winner?.ballots.find(({ answer }) => answer === winner.answer)?.isRight === true;
}

/** Without gold, only an attempt that gave no answer is known to have failed. */
export function hasFailed(row: AttemptRow): boolean {
  return row.is_correct === null ? row.status !== "answered" || isEmptyAnswer(row) : !row.is_correct;
}

function countTasks(attempts: PaidAttempt[]): number {
  return new Set(attempts.map(({ task_id }) => task_id)).size;
}

/** The length of the union of the attempts' spans, so neither concurrency nor a pause before a resume distorts it. */
function busySeconds(rows: PaidAttempt[]): number {
  const spans = rows.map((row) => ({ start: Date.parse(row.started_at) || 0, end: endOf(row) }));
  let total = 0;
  let covered = -Infinity;
  for (const { start, end } of spans.sort((a, b) => a.start - b.start)) {
    total += Math.max(0, end - Math.max(start, covered));
    covered = Math.max(covered, end);
  }
  return total / 1000;
}
