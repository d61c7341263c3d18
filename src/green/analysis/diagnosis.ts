import type { EventOf, TraceEvent } from "../../core/contract/trace.js";
import { type AttemptRow, type Obstacle, obstacleIn, type StoredRun, type TaskRecord } from "../store/records.js";
import { readTrace } from "../store/traces.js";
import { goldFinder } from "./gold.js";
import { lastWords } from "./last-words.js";
import { hasFailed, isEmptyAnswer } from "./summary.js";
import { isWrongForm } from "./wrong-form.js";

/** In the order that they are tried. */
export const causes = [
  "timeout",
  "error",
  "token-limit",
  "endpoint-fault",
  "empty",
  "wrong-form",
  "error-as-answer",
  "out-of-steps",
  "out-of-context",
  "out-of-budget",
  "repetition",
  "search-blocked",
  "browser-timeout",
  "attachment-unread",
  "gold-in-reply",
  "gold-in-tool-result",
  "no-tool",
  "plain-wrong",
] as const;
export type Cause = (typeof causes)[number];

export const causeLabels: Record<Cause, string> = {
  timeout: "Time-out",
  error: "Error",
  "token-limit": "Token limit",
  "endpoint-fault": "Endpoint fault",
  empty: "Empty answer",
  "out-of-context": "Out of context",
  "out-of-budget": "Out of budget",
  repetition: "Repetition",
  "browser-timeout": "Browser time-out",
  "out-of-steps": "Out of steps",
  "search-blocked": "Search blocked",
  "attachment-unread": "Attachment unread",
  "gold-in-reply": "Gold in the reply",
  "gold-in-tool-result": "Gold in a tool result",
  "wrong-form": "Right value, wrong form",
  "error-as-answer": "Error given as answer",
  "no-tool": "No tool used",
  "plain-wrong": "Plain wrong",
};

const MIN_ERROR_WORDS = 2;

/** A hint at why an attempt failed. It never changes a score, and holds no gated text. */
export interface Diagnosis {
  task_id: string;
  repeat_index: number;
  cause: Cause;
  /** The first step whose tool result held the gold, whatever the cause. */
  step: number | null;
  detail: string;
}

/** One entry for each failed attempt, in the order of `run.rows`. */
export function diagnoseRun(run: StoredRun): Diagnosis[] {
  const tasks = new Map(run.tasks.map((task) => [task.task_id, task]));
  return run.rows.filter(hasFailed).flatMap((row) => {
    const task = tasks.get(row.task_id);
    return (task && diagnose(task, row, readTrace(run, row))) ?? [];
  });
}

export function diagnose(task: TaskRecord, row: AttemptRow, trace: readonly TraceEvent[]): Diagnosis | null {
  if (!hasFailed(row)) return null;
  const step = goldSighting(task, trace)?.step;
  const applies: Record<Cause, () => boolean> = {
    timeout: () => row.status === "timeout" || row.ended_by === "deadline",
    error: () => row.status === "error",
    empty: () => isEmptyAnswer(row),
    "out-of-steps": () => row.ended_by === "steps",
    "out-of-context": () => row.ended_by === "context",
    "out-of-budget": () => row.ended_by === "cost",
    repetition: () => row.ended_by === "repetition",
    "endpoint-fault": () => row.ended_by === "fault",
    // A cut reply that the agent went on from is not what ended the attempt.
    "token-limit": () => met("token_limit", trace.slice(trace.findLastIndex(({ type }) => type === "tool") + 1)),
    "search-blocked": () => step === undefined && met("search_blocked", trace),
    "browser-timeout": () => step === undefined && met("browser_timeout", trace),
    "attachment-unread": () => step === undefined && isAttachmentUnread(task, trace),
    "gold-in-reply": () => [row.predicted_answer ?? "", row.reply ?? "", lastWords(row, trace)].some(goldFinder(task)),
    "gold-in-tool-result": () => step !== undefined,
    "wrong-form": () => task.gold !== null && isWrongForm(row.predicted_answer ?? "", task.gold),
    "error-as-answer": () => isErrorAsAnswer(row, trace),
    "no-tool": () => usedNoTool(trace),
    "plain-wrong": () => true,
  };
  const cause = causes.find((candidate) => applies[candidate]()) ?? "plain-wrong";
  const detail = explain(cause, step);
  return { task_id: row.task_id, repeat_index: row.repeat_index, cause, step: step ?? null, detail };
}

/** The first tool result that held the gold. */
function goldSighting(task: TaskRecord, trace: readonly TraceEvent[]): EventOf<"tool"> | undefined {
  const holdsGold = goldFinder(task);
  const tools = trace.filter((event) => event.type === "tool");
  // A search page repeats its query, so a result proves nothing when the agent put the gold in the call.
  return tools.find((tool) => !tool.failed && holdsGold(tool.output) && !holdsGold(tool.call.arguments));
}

const explanations: Record<Cause, string> = {
  timeout: "The time ran out.",
  error: "The attempt ended in an error.",
  empty: "The reply held no answer.",
  "out-of-steps": "The agent used all its steps and had to answer.",
  "out-of-context": "The conversation no longer fitted the model's window, and the agent had to answer.",
  "out-of-budget": "The agent reached its cost limit and had to answer.",
  repetition: "The agent kept repeating itself and had to answer.",
  "endpoint-fault": "The model's endpoint refused or failed a request, and the agent had to answer.",
  "token-limit": "The model's reply was cut at the token limit. Raise GAIA_MAX_TOKENS.",
  "browser-timeout": "The browser timed out on a page.",
  "search-blocked": "A web search was blocked.",
  "attachment-unread": "The attachment was not in the prompt, and no tool call opened it.",
  "gold-in-reply": "The gold is in the reply, but not as the answer.",
  "gold-in-tool-result": "",
  "wrong-form": "The answer has the gold's value, but another unit, scale, rounding, order or spelling.",
  "error-as-answer": "The answer repeats a tool's error.",
  "no-tool": "The agent answered without calling a tool.",
  "plain-wrong": "The answer is wrong, and nothing recorded says why.",
};

function explain(cause: Cause, step: number | undefined): string {
  const sighting = step === undefined ? "" : `The gold was in a tool result at step ${step}.`;
  return `${explanations[cause]} ${sighting}`.trim();
}

function met(obstacle: Obstacle, events: readonly TraceEvent[]): boolean {
  return events.some((event) => obstacleIn(event).includes(obstacle));
}

/** Only a trace with a prompt can show this: an agent that reports no steps may well have read the file. */
function isAttachmentUnread({ file_name }: TaskRecord, trace: readonly TraceEvent[]): boolean {
  if (!file_name || !trace.some((event) => event.type === "prompt")) return false;
  // The agent gets the file under a name without the task's id, so only the extension is sure to match.
  const mark = (/\.\w+$/.exec(file_name)?.[0] ?? file_name).toLowerCase();
  return !trace.some((event) => {
    if (event.type === "prompt") return event.inlined.length > 0;
    if (event.type !== "tool" || event.failed) return false;
    const local = event.call.arguments.replace(/https?:\/\/[^\s"']+/g, "").toLowerCase();
    return local.includes(mark);
  });
}

/** Such an error is worded by the tool, so it is no coincidence that the answer repeats it. */
function isErrorAsAnswer({ predicted_answer }: AttemptRow, trace: readonly TraceEvent[]): boolean {
  const bare = (text: string): string =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim();
  const answer = bare(predicted_answer ?? "");
  if (!/error|exception|traceback/.test(answer) && answer.split(" ").length < MIN_ERROR_WORDS) return false;
  return trace.some((event) => {
    if (event.type !== "tool" || !event.failed || bare(event.call.arguments).includes(answer)) return false;
    const error = bare(event.output);
    return error.includes(answer) || (error.split(" ").length >= MIN_ERROR_WORDS && answer.includes(error));
  });
}

/** An agent that reports no steps may well have used tools. */
function usedNoTool(trace: readonly TraceEvent[]): boolean {
  return trace.some(({ type }) => type === "model") && !trace.some(({ type }) => type === "tool");
}
