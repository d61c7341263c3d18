import { basename } from "node:path";
import { packageVersion } from "../core/process/package.js";
import { oneLine } from "../core/text/terminal-text.js";
import { compareRuns, whyIncomparable } from "../green/analysis/comparison.js";
import { causeLabels } from "../green/analysis/diagnosis.js";
import { tokensOf } from "../green/analysis/estimate.js";
import { isSameTask, scoresOf, sharedTaskIds, type TaskOfRun } from "../green/analysis/pairing.js";
import { withoutFolders } from "../green/analysis/publish.js";
import { settingsOf } from "../green/analysis/settings.js";
import { sum } from "../green/analysis/statistics.js";
import { summarizeSweep, wholeCost } from "../green/analysis/sweep/result.js";
import { addToolStatistics, type ToolStatistics } from "../green/analysis/tool-statistics.js";
import { secondsText } from "../green/analysis/wording.js";
import { opinionCauses } from "../green/store/opinions.js";
import { isTimed, type StoredRun } from "../green/store/records.js";
import type { StoredSweep } from "../green/store/sweep.js";
import { type Analysis, type AttemptInfo, allAttempts } from "./analysis.js";
import { resumeCommand, stepsFor } from "./commands.js";
import type { AttemptLine, RunData, RunState, RunsPage, SweepData, TaskLine } from "./data.js";

/** A task with each run's attempts at it. */
export interface Line extends TaskOfRun {
  key: string;
  attempts: AttemptInfo[][];
}

export function linesOf(analyses: Analysis[]): Line[] {
  const lines = new Map<string, Line[]>();
  for (const [at, { run, side, attempts }] of analyses.entries()) {
    for (const task of run.tasks) {
      const known = lines.get(task.task_id) ?? [];
      const key = known.length > 0 ? `${task.task_id} in ${side}` : task.task_id;
      const line = known.find((other) => isSameTask(other, { task, run })) ?? { key, task, run, attempts: [] };
      line.attempts[at] = attempts.get(task.task_id) ?? [];
      lines.set(task.task_id, [...new Set([...known, line])]);
    }
  }
  return [...lines.values()].flat();
}

/** For a public page, the runs must come from `publicRuns`. Gated text is only ever added under `!isPublic`. */
export function runsPage(analyses: Analysis[], isPublic: boolean): RunsPage {
  const runs = analyses.map(({ run }) => run);
  const toolNames = analyses.map((analysis) => toolNamer(analysis, isPublic));
  const taskLine = ({ key, task, attempts }: Line): TaskLine => ({
    key,
    id: task.task_id,
    level: task.level,
    // Only a short extension is shown, since a file's name is gated text.
    file: task.file_name ? (/\.([a-z\d]{1,8})$/i.exec(task.file_name)?.[1]?.toLowerCase() ?? "other") : "none",
    hasGold: task.gold !== null,
    attempts: runs.flatMap((run, at) =>
      (attempts[at] ?? []).map((attempt) => attemptLine(attempt, run, at, toolNames[at], isPublic)),
    ),
    ...(!isPublic && { question: oneLine(task.question, 200), gold: oneLine(task.gold ?? "", 80) }),
  });
  const opinion = Object.fromEntries(Object.entries(opinionCauses).map(([cause, [label]]) => [cause, label]));
  return {
    kind: "runs",
    version: packageVersion(),
    isPublic,
    runs: analyses.map((analysis, at) => runData(analysis, toolNames[at], isPublic)),
    lines: linesOf(analyses).map(taskLine),
    versus: runs.length > 1 ? versusOf(runs) : undefined,
    settings: settingsOf(runs),
    labels: { cause: causeLabels, opinion },
  };
}

function versusOf(runs: StoredRun[]): RunsPage["versus"] {
  const ids = sharedTaskIds(runs);
  const { pairs: _, ...comparison } = whyIncomparable(runs) ? { pairs: [] } : compareRuns(runs);
  const scores = runs.map((run) => scoresOf(run, ids));
  return { ids, scores, comparison: "runs" in comparison ? comparison : String(whyIncomparable(runs)) };
}

type ToolNamer = (tool: ToolStatistics) => string;

/** A model can call a "tool" by any name, a piece of the question included. Such a call always fails. */
function toolNamer(analysis: Analysis, isPublic: boolean): ToolNamer {
  const used = allAttempts(analysis).flatMap(({ digest }) => digest?.tools ?? []);
  const working = used.filter(({ name, calls, failures }) => failures < calls && /^[\w-]{1,64}$/.test(name));
  const real = new Set([...(analysis.run.environment.agent.profile?.tools ?? []), ...working.map(({ name }) => name)]);
  return ({ name }) => (isPublic && !real.has(name) ? "(unlisted)" : name.slice(0, 64));
}

function attemptLine(
  attempt: AttemptInfo,
  of: StoredRun,
  run: number,
  nameOf: ToolNamer = String,
  isPublic = true,
): AttemptLine {
  const { task, repeat, state, row, digest, opinion, activity } = attempt;
  const isLookedUp = of.probes?.some(({ task_id, is_correct }) => is_correct && task_id === task.task_id);
  const running = state === "running" ? activity : undefined;
  return {
    ...{ run, repeat, state, isRight: row?.is_correct, waited: row?.waited_time },
    seconds: row?.elapsed_time ?? secondsSince(running?.startedAt),
    steps: row?.usage?.steps ?? undefined,
    tokens: (row?.usage && tokensOf(row.usage)) ?? undefined,
    cause: digest?.diagnosis?.cause,
    opinion: opinion?.cause,
    tools: digest?.tools.map(nameOf),
    flags: [...(row?.usage?.leaks ? ["leak"] : []), ...(isLookedUp ? ["decoy"] : [])],
    ...(!isPublic && { text: running?.latest ?? oneLine(row?.predicted_answer ?? "", 80), advice: opinion?.advice }),
  };
}

function secondsSince(start: number | undefined): number | undefined {
  return start && Math.max(0, (Date.now() - start) / 1000);
}

export function stateOf(analyses: Analysis[]): RunState {
  if (analyses.some(({ isRunning }) => isRunning)) return "running";
  return analyses.every(({ result }) => result.complete) ? "finished" : "stopped";
}

function runData(analysis: Analysis, nameOf: ToolNamer = String, isPublic = true): RunData {
  const { side, name, run, result } = analysis;
  const attempts = allAttempts(analysis);
  const tools = attempts.flatMap(({ digest }) => digest?.tools ?? []).map((tool) => ({ ...tool, name: nameOf(tool) }));
  const resume = run.environment.agent.kind !== "predictions" && resumeCommand(run.dir);
  return {
    ...{ side, name, result, startedAt: run.environment.started_at, state: stateOf([analysis]), isTimed: isTimed(run) },
    timeLeft: timeLeft(analysis),
    tools: addToolStatistics(tools),
    unreadTraces: attempts.filter(({ row, digest }) => row && !digest).length,
    opinionModels: [...new Set(attempts.flatMap(({ opinion }) => (opinion ? withoutFolders(opinion.model) : [])))].join(
      ", ",
    ),
    ...(!isPublic && { commands: { resume, again: stepsFor(run, `${run.dir}-again`) } }),
  };
}

/** Assumes that each remaining attempt takes the mean time of those that have ended. */
function timeLeft(analysis: Analysis): string {
  const { result, run } = analysis;
  if (run.rows.length === 0) return "not known yet";
  const running = allAttempts(analysis).filter(({ state }) => state === "running");
  const done = running.map(({ activity }) => Math.min(secondsSince(activity?.startedAt) ?? 0, result.avg_time));
  const lanes = Math.min(run.environment.settings.concurrency, result.unfinished);
  const minutes = Math.round((result.unfinished * result.avg_time - sum(done)) / Math.max(lanes, 1) / 60);
  return minutes < 1 ? "under a minute" : `about ${minutes < 60 ? `${minutes} min` : secondsText(minutes * 60)}`;
}

export function sweepData(sweep: StoredSweep, analyses: Analysis[], isPublic: boolean): SweepData {
  const result = summarizeSweep({ ...sweep, runs: analyses.map(({ run }) => run) });
  return {
    name: basename(sweep.dir),
    result: { ...result, cost: wholeCost(analyses.map(({ result }) => result)) },
    state: stateOf(analyses),
    ...(!isPublic && { resume: resumeCommand(sweep.dir) }),
  };
}
