import type { Command } from "commander";
import { UsageError } from "../../../core/contract/errors.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { readActivity, readProgress } from "../../../green/analysis/activity.js";
import { diagnose, diagnoseRun } from "../../../green/analysis/diagnosis.js";
import { stepsTitle, summarize } from "../../../green/analysis/summary.js";
import { toolStatistics } from "../../../green/analysis/tool-statistics.js";
import { shortId, someOf } from "../../../green/analysis/wording.js";
import { readNamedRun } from "../../../green/interchange/sources.js";
import { readOpinions } from "../../../green/store/opinions.js";
import type { StoredRun, TaskRecord } from "../../../green/store/records.js";
import { currentTracePath, readTrace, readTraces } from "../../../green/store/traces.js";
import { stepsFor } from "../../../viewer/commands.js";
import { flag } from "../../flags.js";
import { print, printJson } from "../../output.js";
import { columns, paragraphs } from "../../views/layout.js";
import { resultView } from "../../views/result.js";
import { taskView, toolsView } from "../../views/trace.js";

interface Options {
  full?: boolean;
  json?: boolean;
}

export function register(program: Command): void {
  program
    .command("show")
    .description("print one task's trace beside its gold answer, or a run's tasks and tools")
    .argument("<run>", "a run folder")
    .argument("[task]", "a task id, a unique prefix of one, or a position in the run from 0")
    .option("--full", "do not cut long prompts and tool results")
    .addOption(flag.json())
    .action((path: string, task: string | undefined, options: Options) =>
      task === undefined ? showRun(path, options) : showTask(path, task, options),
    );
}

function showRun(path: string, { json }: Options): void {
  const run = readNamedRun(path);
  const [result, tools] = [summarize(run), toolStatistics(readTraces(run))];
  const commands = !run.source && `To make this run again:\n${stepsFor(run, `${run.dir}-again`)}`;
  if (json) printJson({ result, diagnoses: diagnoseRun(run), tools });
  else print(paragraphs(resultView(result, run), toolsView(tools), runningView(run), commands));
}

function runningView(run: StoredRun): string | false {
  const rows = readProgress(run)
    .open.filter(({ running }) => running)
    .map((attempt) => [oneLine(shortId(attempt.task_id), 40), readActivity(currentTracePath(run, attempt)).latest]);
  return rows.length > 0 && columns([["Running", "Latest step"], ...rows]);
}

function showTask(path: string, given: string, { json, full }: Options): void {
  const run = readNamedRun(path);
  const task = findTask(run, given);
  const opinions = readOpinions(run);
  const attempts = run.rows
    .filter((row) => row.task_id === task.task_id)
    .map((row) => {
      const trace = readTrace(run, row);
      return { row, diagnosis: diagnose(task, row, trace), opinion: opinions.get(row), trace };
    });
  const unfinished = readProgress(run)
    .open.filter(({ task_id }) => task_id === task.task_id)
    .map((attempt) => ({ ...attempt, trace: readTrace(run, attempt) }));
  if (json) printJson({ task, attempts, unfinished });
  else print(taskView(task, [...attempts, ...unfinished], { full, stepsTitle: stepsTitle(run) }));
}

function findTask({ tasks }: StoredRun, given: string): TaskRecord {
  const fits = (task: TaskRecord, position: number): boolean =>
    /^\d{1,7}$/.test(given) ? position === Number(given) : task.task_id.toLowerCase().startsWith(given.toLowerCase());
  const matches = tasks.filter(fits);
  const found = tasks.find((task) => task.task_id === given) ?? (matches.length === 1 ? matches[0] : undefined);
  if (found) return found;
  const ids = (list: TaskRecord[]): string[] => list.map((task) => task.task_id);
  if (matches.length > 1) throw new UsageError(`"${given}" starts several task ids: ${someOf(ids(matches), 8)}.`);
  if (tasks.length === 0) throw new UsageError("This run has no tasks.");
  throw new UsageError(
    `This run has no task "${given}". Give a position from 0 to ${tasks.length - 1}, or one of: ${someOf(ids(tasks), 8)}.`,
  );
}
