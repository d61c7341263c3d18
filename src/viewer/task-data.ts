import type { TraceEvent } from "../core/contract/trace.js";
import { causeLabels, type Diagnosis, diagnose } from "../green/analysis/diagnosis.js";
import { goldFinder } from "../green/analysis/gold.js";
import { timelineOf } from "../green/analysis/timeline.js";
import { type Fact, secondsText, stepsTitle, usageFacts } from "../green/analysis/wording.js";
import { type Opinion, opinionCauses } from "../green/store/opinions.js";
import { isTimed, type TaskRecord } from "../green/store/records.js";
import { readTrace } from "../green/store/traces.js";
import type { Analysis, AttemptInfo } from "./analysis.js";
import type { AttemptData, TaskData, TurnData } from "./data.js";
import { turnData } from "./turns.js";

/** A task's gated text with every run's traces of it. With `repeats`, each run has only that attempt's trace. */
export function taskData(analyses: Analysis[], task: TaskRecord, repeats?: number[]): TaskData {
  const runs = analyses.map((analysis, at) => {
    const started = (analysis.attempts.get(task.task_id) ?? []).filter(({ state }) => state !== "pending");
    const chosen = started.find(({ repeat }) => repeat === repeats?.[at]) ?? started[0];
    const attempts = started.map((attempt): AttemptData => {
      const { repeat, state } = attempt;
      return !repeats || attempt === chosen ? attemptData(analysis, attempt) : { repeat, state, facts: [], turns: [] };
    });
    return { side: analysis.side, name: analysis.name, attempts };
  });
  const owner = analyses.find(({ attempts }) => attempts.has(task.task_id));
  return { task, stepsTitle: owner ? stepsTitle(owner.run) : "", runs };
}

function attemptData({ run }: Analysis, attempt: AttemptInfo): AttemptData {
  const { task, repeat, state, row, digest, opinion, activity } = attempt;
  const trace = readTrace(run, { task_id: task.task_id, repeat_index: repeat });
  const diagnosis = digest ? digest.diagnosis : row && diagnose(task, row, trace);
  const usage = row?.usage ?? activity?.usage;
  const time: Fact[] = row && isTimed(run) ? [["Time", secondsText(row.elapsed_time)]] : [];
  return {
    repeat,
    state,
    answer: row?.predicted_answer,
    error: row?.error,
    judgement: row?.judgement?.reason,
    cause: diagnosis ? causeData(diagnosis) : undefined,
    opinion: opinion && opinionData(opinion),
    facts: [...time, ...(usage ? usageFacts(usage) : [])].map(([name, value]) => `${name}: ${value}`),
    turns: turnsOf(attempt, trace),
  };
}

function causeData({ cause, detail }: Diagnosis): AttemptData["cause"] {
  return { label: causeLabels[cause], detail };
}

function opinionData({ cause, model, step, advice }: Opinion): AttemptData["opinion"] {
  const source = `A model's opinion (${model})${step === null ? "" : `: it first went wrong at step ${step}`}`;
  return { label: opinionCauses[cause][0], source, advice };
}

function turnsOf({ task, row, opinion }: AttemptInfo, trace: readonly TraceEvent[]): TurnData[] {
  const holdsGold = goldFinder(task);
  const turns = timelineOf(trace).map((entry) => turnData(entry, holdsGold));
  const sighting = turns.find(({ calls }) => calls?.some((call) => call.holdsGold));
  if (sighting) sighting.tags = [{ kind: "gold-seen", text: "The gold is in a result" }];
  const blamed = turns.find(({ step, member = null }) => step === opinion?.step && member === opinion?.member);
  if (blamed)
    blamed.tags = [...(blamed.tags ?? []), { kind: "opinion", text: "First wrong step, in a model's opinion" }];
  if (trace.length === 0) turns.push({ kind: "note", title: "No steps were recorded" });
  const lastWords = turns.findLast(({ kind }) => kind === "step")?.text;
  if (row?.reply && !lastWords?.includes(row.reply)) turns.push({ kind: "reply", title: "Reply", text: row.reply });
  return turns;
}
