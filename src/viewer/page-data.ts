import { basename } from "node:path";
import { mapValues, omit, sum } from "es-toolkit";
import { packageVersion } from "../core/process/package.js";
import { oneLine } from "../core/text/terminal-text.js";
import { compareRuns, whyIncomparable } from "../green/analysis/comparison.js";
import { causeTexts } from "../green/analysis/diagnosis.js";
import { isSameTask, scoresOf, sharedTaskIds, type TaskOfRun } from "../green/analysis/pairing.js";
import { withoutFolders } from "../green/analysis/publish.js";
import { settingsOf } from "../green/analysis/settings.js";
import { summarizeSweep, wholeCost } from "../green/analysis/sweep/result.js";
import { addToolStatistics } from "../green/analysis/tool-statistics.js";
import { distinctNames, secondsText, tokensOf } from "../green/analysis/wording.js";
import { opinionCauses } from "../green/store/opinions.js";
import { isTimed, type StoredRun } from "../green/store/records.js";
import type { StoredSweep } from "../green/store/sweep.js";
import type { Analysis, AttemptInfo } from "./analysis.js";
import { resumeCommand, stepsFor } from "./commands.js";
import type { AttemptLine, RunData, RunState, RunsPage, SweepData, TaskLine } from "./data.js";

export interface Line extends TaskOfRun {
  key: string;
  attempts: AttemptInfo[][];
}

export function linesOf(analyses: Analysis[]): Line[] {
  const lines = new Map<string, Line[]>();
  for (const [at, { run, side, attempts }] of analyses.entries()) {
    const { repeat } = run.environment.settings;
    for (const [position, task] of run.tasks.entries()) {
      const known = lines.get(task.task_id) ?? [];
      const key = known.length > 0 ? `${task.task_id} in ${side}` : task.task_id;
      const line = known.find((other) => isSameTask(other, { task, run })) ?? { key, task, run, attempts: [] };
      line.attempts[at] = attempts.slice(position * repeat, (position + 1) * repeat);
      lines.set(task.task_id, [...new Set([...known, line])]);
    }
  }
  return [...lines.values()].flat();
}

/** For a public page, the runs must come from `publicRuns`. Gated text is only ever added under `!isPublic`. */
export function runsPage(given: Analysis[], isPublic: boolean): RunsPage {
  const analyses = given.map((analysis) => withShownToolNames(analysis, isPublic));
  const runs = analyses.map(({ run }) => run);
  const shortNames = distinctNames(analyses.map(({ name }) => name));
  const taskLine = ({ key, task, attempts }: Line): TaskLine => ({
    key,
    id: task.task_id,
    level: task.level,
    // Only a short extension is shown, since a file's name is gated text.
    file: task.file_name ? (/\.([a-z\d]{1,8})$/i.exec(task.file_name)?.[1]?.toLowerCase() ?? "other") : "none",
    hasGold: task.gold !== null,
    attempts: runs.flatMap((run, at) => (attempts[at] ?? []).map((each) => attemptLine(each, run, at, isPublic))),
    ...(!isPublic && { question: oneLine(task.question, 200), gold: oneLine(task.gold ?? "", 80) }),
  });
  const versus = (ids: string[]): RunsPage["versus"] => {
    const comparison = whyIncomparable(runs) ?? omit(compareRuns(runs), ["pairs"]);
    return { ids, scores: runs.map((run) => scoresOf(run, ids)), comparison };
  };
  return {
    kind: "runs",
    version: packageVersion(),
    isPublic,
    runs: analyses.map((analysis, at) => runData(analysis, shortNames[at] ?? "", isPublic)),
    lines: linesOf(analyses).map(taskLine),
    versus: runs.length > 1 ? versus(sharedTaskIds(runs)) : undefined,
    settings: settingsOf(runs),
    labels: { cause: mapValues(causeTexts, ([label]) => label), opinion: mapValues(opinionCauses, ([label]) => label) },
  };
}

/** A model can call a "tool" by any name, a piece of the question included. Such a call always fails. */
function withShownToolNames(analysis: Analysis, isPublic: boolean): Analysis {
  const used = analysis.attempts.flatMap(({ digest }) => digest?.tools ?? []);
  const working = used.filter(({ name, calls, failures }) => failures < calls && /^[\w-]{1,64}$/.test(name));
  const real = new Set([...(analysis.run.environment.agent.profile?.tools ?? []), ...working.map(({ name }) => name)]);
  const shown = (name: string): string => (isPublic && !real.has(name) ? "(unlisted)" : name.slice(0, 64));
  const attempts = analysis.attempts.map(({ digest, ...attempt }) => ({
    ...attempt,
    digest: digest && { ...digest, tools: digest.tools.map((tool) => ({ ...tool, name: shown(tool.name) })) },
  }));
  return { ...analysis, attempts };
}

function attemptLine(attempt: AttemptInfo, of: StoredRun, run: number, isPublic: boolean): AttemptLine {
  const { task, repeat, state, row, digest, opinion, activity } = attempt;
  const isLookedUp = of.probes.some(({ task_id, is_correct }) => is_correct && task_id === task.task_id);
  const running = state === "running" ? activity : undefined;
  return {
    ...{ run, repeat, state, isRight: row?.is_correct, waited: row?.waited_time },
    seconds: row?.elapsed_time ?? secondsSince(running?.startedAt),
    steps: row?.usage?.steps ?? undefined,
    tokens: tokensOf(row?.usage ?? null) ?? undefined,
    cause: digest?.diagnosis?.cause,
    opinion: opinion?.cause,
    tools: digest?.tools.map(({ name }) => name),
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

function runData(analysis: Analysis, shortName: string, isPublic: boolean): RunData {
  const { side, name, run, result, attempts } = analysis;
  const opinionModels = new Set(attempts.flatMap(({ opinion }) => (opinion ? withoutFolders(opinion.model) : [])));
  const resume = run.environment.agent.kind !== "predictions" && resumeCommand(run.dir);
  return {
    ...{ side, name, shortName, result, startedAt: run.environment.started_at, state: stateOf([analysis]) },
    isTimed: isTimed(run),
    timeLeft: timeLeft(analysis),
    tools: addToolStatistics(attempts.flatMap(({ digest }) => digest?.tools ?? [])),
    unreadTraces: attempts.filter(({ row, digest }) => row && !digest).length,
    opinionModels: [...opinionModels].join(", "),
    ...(!isPublic && { commands: { resume, again: stepsFor(run, `${run.dir}-again`) } }),
  };
}

/** Assumes that each remaining attempt takes the mean time of those that have ended. */
function timeLeft({ result, run, attempts }: Analysis): string {
  if (run.rows.length === 0) return "not known yet";
  const running = attempts.filter(({ state }) => state === "running");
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
