import type { TraceEvent } from "../core/contract/trace.js";
import { causeTexts, diagnose } from "../green/analysis/diagnosis.js";
import { goldFinder } from "../green/analysis/gold.js";
import { stepsTitle } from "../green/analysis/summary.js";
import { nestedTimeline } from "../green/analysis/timeline.js";
import { knownFacts, secondsText, usageFacts } from "../green/analysis/wording.js";
import { opinionCauses } from "../green/store/opinions.js";
import { isTimed, type StoredRun } from "../green/store/records.js";
import { readTrace } from "../green/store/traces.js";
import type { Analysis, AttemptInfo } from "./analysis.js";
import { rerunCommand } from "./commands.js";
import { type AttemptData, type TaskData, type TurnData, withInnerTurns } from "./data.js";
import type { Line } from "./page-data.js";
import { turnData } from "./turns.js";

/** A task's gated text with every run's traces of it. With `repeats`, a run has only that attempt's, and with null none. */
export function taskData(analyses: Analysis[], line: Line, repeats?: number[] | null): TaskData {
  const { key, task, attempts } = line;
  const runs = analyses.map(({ run }, at) => {
    const started = (attempts[at] ?? []).filter(({ state }) => state !== "pending");
    const chosen = started.find(({ repeat }) => repeat === repeats?.[at]) ?? started[0];
    const isRead = (attempt: AttemptInfo): boolean => repeats === undefined || (repeats !== null && attempt === chosen);
    const probe = chosen && run.probes.findLast(({ task_id }) => task_id === task.task_id);
    return {
      probe:
        probe &&
        `With a decoy attachment it answered "${probe.predicted_answer ?? ""}", which is ${probe.is_correct ? "" : "not "}the gold answer.`,
      attempts: started.map((attempt) => attemptData(run, attempt, isRead(attempt))),
    };
  });
  return { key, task, stepsTitle: stepsTitle(line.run), runs };
}

function attemptData(run: StoredRun, attempt: AttemptInfo, withTrace: boolean): AttemptData {
  const { task, repeat, state, row, digest, opinion, activity } = attempt;
  const kept = opinion ? undefined : digest?.turns;
  const trace = withTrace && !kept ? readTrace(run, { task_id: task.task_id, repeat_index: repeat }) : [];
  const diagnosis = digest || !withTrace ? digest?.diagnosis : row && diagnose(task, row, trace);
  const usage = row?.usage ?? activity?.usage;
  const times = knownFacts({
    Time: row && isTimed(run) && secondsText(row.elapsed_time),
    "Waiting, off the clock": row?.waited_time ? secondsText(row.waited_time) : "",
  });
  return {
    repeat,
    state,
    answer: row?.predicted_answer,
    error: row?.error,
    judgement: row?.judgement?.reason,
    cause: diagnosis ? { label: causeTexts[diagnosis.cause][0], detail: diagnosis.detail } : undefined,
    opinion: opinion && {
      label: opinionCauses[opinion.cause][0],
      source: `A model's opinion (${opinion.model})${opinion.step === null ? "" : `: it first went wrong at step ${opinion.step}`}`,
      advice: opinion.advice,
    },
    facts: [...times, ...(usage ? usageFacts(usage) : [])].map((fact) => fact.join(": ")),
    turns: withTrace ? (kept ?? turnsInTrace(run, attempt, trace)) : [],
  };
}

export function turnsInTrace(
  run: StoredRun,
  { task, row, opinion }: Pick<AttemptInfo, "task" | "row" | "opinion">,
  trace: readonly TraceEvent[],
): TurnData[] {
  const [holdsGold, rerunFrom] = [goldFinder(task), rerunCommand(run, task.task_id)];
  const turns = nestedTimeline(trace).map((entry) => turnData(entry, holdsGold));
  for (const turn of turns) if (turn.step && !turn.member) turn.rerun = rerunFrom?.(turn.step);
  const sighting = turns.find(({ calls }) => calls?.some((call) => call.holdsGold));
  if (sighting) sighting.tags = [{ kind: "gold-seen", text: "The gold is in a result" }];
  const blamed = withInnerTurns(turns).find(
    ({ step, member = null }) => step === opinion?.step && member === opinion?.member,
  );
  if (blamed)
    blamed.tags = [...(blamed.tags ?? []), { kind: "opinion", text: "First wrong step, in a model's opinion" }];
  if (trace.length === 0) turns.push({ kind: "note", title: "No steps were recorded" });
  const lastWords = turns.findLast(({ kind }) => kind === "step")?.text;
  if (row?.reply && !lastWords?.includes(row.reply)) turns.push({ kind: "reply", title: "Reply", text: row.reply });
  return turns;
}
