import { type Command, Option } from "commander";
import { UsageError } from "../../core/contract/errors.js";
import { parseEvalConfig, ranges } from "../../core/contract/request.js";
import type { EvalResult } from "../../core/contract/result.js";
import { loadEnvironment } from "../../core/settings/environment.js";
import { causes } from "../../green/analysis/diagnosis.js";
import { narrowed } from "../../green/analysis/pairing.js";
import { chooseTasks, originOf, parseOnly, verdictOfRerun } from "../../green/analysis/rerun.js";
import { summarize } from "../../green/analysis/summary.js";
import { selectTasks, tokenFor } from "../../green/benchmarks/selection.js";
import { readNamedRun } from "../../green/interchange/sources.js";
import type { StoredRun } from "../../green/store/records.js";
import { type CommandFlags, withCommand } from "../command-flags.js";
import { flag, numberOption } from "../flags.js";
import { runLive } from "../live-run.js";
import { print, printJson, say } from "../output.js";
import { planRerun, type RerunFlags } from "../rerun-plan.js";
import { addRunFlags } from "../run-flags.js";
import { choiceView, differencesView, rerunView } from "../views/rerun.js";
import { shownPath } from "../views/result.js";

interface Flags extends Omit<RerunFlags, "env">, CommandFlags {
  only?: string;
  confirm?: boolean;
  fromStep?: number;
  verdict?: boolean;
  json?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("rerun")
    .description("run a run's failed tasks again with today's agent, and say which were fixed")
    .argument("<run>", "the old run's folder")
    .argument("[command...]", "after --, a command-line agent in place of the old run's")
    .optionsGroup("What to run (what is not given is as in the old run):")
    .option("--only <causes>", `wrong for every failure (the default), or some of: ${causes.join(", ")}`)
    .option("--confirm", "run the other tasks too, and test whether the change is more than chance")
    .addOption(
      new Option("--task-ids <ids>", "these tasks of the old run, whatever their verdicts").conflicts([
        "only",
        "confirm",
      ]),
    )
    .addOption(
      numberOption(
        "--from-step <n>",
        "with --task-ids: keep the steps before this one, counted from 1",
        ranges.maxSteps,
      ),
    )
    .option("--fresh", "take no setting of the agent from the old run")
    .option("--verdict", "run nothing: <run> is a rerun, so say again what it fixed")
    .addOption(flag.dataset())
    .addOption(flag.split())
    .addOption(flag.level());
  addRunFlags(command).action(run);
}

async function run(path: string, words: string[], all: Flags): Promise<void> {
  const { json = false, verdict, ...given } = withCommand(words, all);
  const old = readNamedRun(path);
  if (verdict) {
    if (Object.keys(given).length > 0) throw new UsageError("--verdict runs nothing, so it takes only --json.");
    return show(summarize(old), old, originOf(old), json);
  }
  const { only: asked = "wrong", confirm = false, fromStep, taskIds, ...flags } = given;
  if (fromStep && !taskIds) throw new UsageError("--from-step needs --task-ids.");
  const only = parseOnly(asked);
  const choice = chooseTasks(ofLevel(old, flags.level), only, confirm);
  const ids = taskIds ? namedIn(old, taskIds) : choice.ids;
  if (!taskIds) say(choiceView(old, choice, only.join()));
  if (fromStep) say(`The steps before ${fromStep} are kept from ${shownPath(old.dir)}.`);
  if (ids.length === 0) {
    const none = narrowed(old, new Set());
    const lists = verdictOfRerun(none, none);
    return json ? printJson({ ...lists, run_folder: null, caveats: [] }) : undefined;
  }
  const { options, notices } = planRerun(flags, loadEnvironment(), old.environment);
  for (const notice of notices) say(notice);
  const rerun = { of: old.dir, only: taskIds ? "named" : only.join(), confirm, from_step: fromStep };
  await runLive({ ...options, taskIds: ids.map(tokenFor), rerun }, ({ result, run }) => show(result, run, old, json));
}

function namedIn({ tasks }: StoredRun, task_ids: Flags["taskIds"]): string[] {
  const known = tasks.map((task) => ({ ...task, id: task.task_id, fileName: task.file_name }));
  return selectTasks(known, parseEvalConfig({ task_ids }).config).map(({ id }) => id);
}

function ofLevel(run: StoredRun, level: Flags["level"]): StoredRun {
  if (typeof level !== "number") return run;
  const ids = run.tasks.filter((task) => task.level === level).map((task) => task.task_id);
  if (ids.length === 0) throw new UsageError(`${run.dir} has no task of level ${level}.`);
  return narrowed(run, new Set(ids));
}

function show(result: EvalResult, run: StoredRun, old: StoredRun, json: boolean): void {
  const verdict = verdictOfRerun(old, run);
  say(`\n${differencesView(verdict)}\n`);
  if (json) printJson({ ...result, ...verdict });
  else print(rerunView(result, run, verdict));
}
