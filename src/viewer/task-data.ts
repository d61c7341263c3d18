import type { EventOf, ToolCall, TraceEvent } from "../core/contract/trace.js";
import { causeTexts, diagnose } from "../green/analysis/diagnosis.js";
import { goldFinder, showsGold } from "../green/analysis/gold.js";
import { stepsTitle } from "../green/analysis/summary.js";
import { type Nested, nestedTimeline, type Step } from "../green/analysis/timeline.js";
import { inputTitles, noteWording, readableArguments, stepTitle, tokenTexts } from "../green/analysis/trace-wording.js";
import { knownFacts, secondsText, usageFacts } from "../green/analysis/wording.js";
import { opinionCauses } from "../green/store/opinions.js";
import { isTimed, type StoredRun } from "../green/store/records.js";
import { imageName, readTrace } from "../green/store/traces.js";
import type { Analysis, AttemptInfo } from "./analysis.js";
import { rerunCommand } from "./commands.js";
import { type AttemptData, type CallData, type TaskData, type TurnData, withInnerTurns } from "./data.js";
import type { Line } from "./page-data.js";

type GoldTest = (text: string) => boolean;

const threadActions = { create: "opened", add: "added to", remove: "removed from", message: "on", close: "closed" };
const warningNotes = ["leak", "search_blocked", "last_call", "cut", "retry"];

/** A task's gated text with every run's traces of it. With `repeats`, a run has only that attempt's, and with null none. */
export function taskData(analyses: Analysis[], line: Line, repeats?: number[] | null): TaskData {
  const { key, task, attempts } = line;
  const runs = analyses.map(({ run }, at) => {
    const started = (attempts[at] ?? []).filter(({ state }) => state !== "pending");
    const chosen = started.find(({ repeat }) => repeat === repeats?.[at]) ?? started[0];
    const isRead = (attempt: AttemptInfo): boolean => repeats === undefined || (repeats !== null && attempt === chosen);
    return started.map((attempt) => attemptData(run, attempt, isRead(attempt)));
  });
  return { key, task, stepsTitle: stepsTitle(line.run), runs };
}

function attemptData(run: StoredRun, attempt: AttemptInfo, withTrace: boolean): AttemptData {
  const { task, repeat, state, row, digest, opinion, activity } = attempt;
  const kept = opinion ? undefined : digest?.turns;
  const trace = withTrace && !kept ? readTrace(run, { task_id: task.task_id, repeat_index: repeat }) : [];
  const diagnosis = digest || !withTrace ? digest?.diagnosis : row && diagnose(task, row, trace);
  const usage = row?.usage ?? activity?.usage;
  const probe = run.probes.findLast(({ task_id }) => task_id === task.task_id);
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
    probe:
      probe &&
      `With a decoy attachment it answered "${probe.predicted_answer ?? ""}", which is ${probe.is_correct ? "" : "not "}the gold answer.`,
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

export function turnData({ entry, delegated }: Nested, holdsGold: GoldTest): TurnData {
  const { member } = entry;
  switch (entry.type) {
    case "input": {
      const kind = entry.kind === "prompt" || entry.kind === "message" || entry.kind === "side" ? entry.kind : "setup";
      return { kind, title: inputTitles[entry.kind], member, text: entry.text, images: entry.images.map(imageName) };
    }
    case "model":
      return stepData(entry, delegated, holdsGold);
    case "tool": {
      const calls = [callData(entry.call, entry, holdsGold)];
      return { kind: "step", title: stepTitle(entry), member, step: entry.step, calls };
    }
    case "thread": {
      const title = `${threadActions[entry.action]} thread ${entry.thread}`;
      const meta = entry.mentions.map((name) => `@${name}`).join(" ");
      return { kind: "thread", title, meta, member, text: entry.text };
    }
    case "note":
      return { kind: warningNotes.includes(entry.kind) ? "warning" : "note", member, ...noteWording(entry) };
  }
}

/** Calls stand in the order that they were asked for, whichever ended first. */
function stepData(step: Step, delegated: Nested["delegated"], holdsGold: GoldTest): TurnData {
  const unclaimed = [...step.results];
  const asked = step.calls.map((call) => {
    const at = unclaimed.findIndex((result) => result.call.id === call.id);
    const turns = delegated.get(call.id)?.map((inner) => turnData(inner, holdsGold));
    return { ...callData(call, at < 0 ? undefined : unclaimed.splice(at, 1)[0], holdsGold), turns };
  });
  const origin = step.inherited ? ["kept from the earlier run"] : [];
  return {
    kind: step.purpose ? "note" : "step",
    title: stepTitle(step),
    meta: [secondsText(step.seconds), ...tokenTexts(step.tokens), ...origin].join(" · "),
    member: step.member,
    step: step.purpose ? undefined : step.step,
    text: step.text,
    thinking: step.thinking,
    calls: [...asked, ...unclaimed.map((result) => callData(result.call, result, holdsGold))],
  };
}

function callData(call: ToolCall, result: EventOf<"tool"> | undefined, holdsGold: GoldTest): CallData {
  const asked = { name: call.name, input: readableArguments(call.arguments) };
  if (!result) return { ...asked, status: "no result", failed: false };
  const { failed, seconds, output } = result;
  const status = `${failed ? "failed · " : ""}${secondsText(seconds)}`;
  return { ...asked, status, failed, output, holdsGold: showsGold(result, holdsGold) };
}
