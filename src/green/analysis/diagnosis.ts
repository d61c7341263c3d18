import { tolerant } from "../../core/answers/scorers.js";
import type { TraceEvent } from "../../core/contract/trace.js";
import {
  type AttemptRow,
  type Obstacle,
  obstacleIn,
  type StoredRun,
  type TaskRecord,
  tasksById,
} from "../store/records.js";
import { readTrace } from "../store/traces.js";
import { goldFinder, showsGold } from "./gold.js";
import { hasFailed, isEmptyAnswer } from "./summary.js";
import { lastWords } from "./timeline.js";

/** A label and an explanation for each, in the order that they are tried. */
export const causeTexts = {
  timeout: ["Time-out", "The time ran out."],
  error: ["Error", "The attempt ended in an error."],
  "token-limit": ["Token limit", "The model's reply was cut at the token limit. Raise GAIA_MAX_TOKENS."],
  "endpoint-fault": [
    "Endpoint fault",
    "The model's endpoint refused or failed a request, and the agent had to answer.",
  ],
  empty: ["Empty answer", "The reply held no answer."],
  "wrong-form": [
    "Right value, wrong form",
    "The answer has the gold's value, but another unit, scale, rounding, order or spelling.",
  ],
  "error-as-answer": ["Error given as answer", "The answer repeats a tool's error."],
  "out-of-steps": ["Out of steps", "The agent used all its steps and had to answer."],
  "out-of-context": [
    "Out of context",
    "The conversation no longer fitted the model's window, and the agent had to answer.",
  ],
  "out-of-budget": ["Out of budget", "The agent reached its cost limit and had to answer."],
  repetition: ["Repetition", "The agent kept repeating itself and had to answer."],
  "search-blocked": ["Search blocked", "A web search was blocked."],
  "browser-timeout": ["Browser time-out", "The browser timed out on a page."],
  "attachment-unread": ["Attachment unread", "The attachment was not in the prompt, and no tool call opened it."],
  "gold-in-reply": ["Gold in the reply", "The gold is in the reply, but not as the answer."],
  "gold-in-tool-result": ["Gold in a tool result", ""],
  "no-tool": ["No tool used", "The agent answered without calling a tool."],
  "plain-wrong": ["Plain wrong", "The answer is wrong, and nothing recorded says why."],
} as const;
export type Cause = keyof typeof causeTexts;
export const causes = Object.keys(causeTexts) as Cause[];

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

const NUMBER = /-?\d[\d,]*(?:\.\d+)?/g;
/** Percent, thousands, millions and billions. */
const SCALES = [1e2, 1e3, 1e6, 1e9];
const MAX_UNIT_WORDS = 3;
const smallNumbers = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
  sixteen seventeen eighteen nineteen twenty`.split(/\s+/);

export function diagnoseRun(run: StoredRun): Diagnosis[] {
  const tasks = tasksById(run);
  return run.rows.filter(hasFailed).flatMap((row) => {
    const task = tasks.get(row.task_id);
    return (task && diagnose(task, row, readTrace(run, row))) ?? [];
  });
}

export function diagnose(task: TaskRecord, row: AttemptRow, trace: readonly TraceEvent[]): Diagnosis | null {
  if (!hasFailed(row)) return null;
  const holdsGold = goldFinder(task);
  const step = trace.filter((event) => event.type === "tool").find((tool) => showsGold(tool, holdsGold))?.step;
  const met = (obstacle: Obstacle, events = trace): boolean => events.flatMap(obstacleIn).includes(obstacle);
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
    "search-blocked": () => step === undefined && met("search_blocked"),
    "browser-timeout": () => step === undefined && met("browser_timeout"),
    "attachment-unread": () => step === undefined && isAttachmentUnread(task, trace),
    "gold-in-reply": () => [row.predicted_answer ?? "", row.reply ?? "", lastWords(row, trace)].some(holdsGold),
    "gold-in-tool-result": () => step !== undefined,
    "wrong-form": () => task.gold !== null && isWrongForm(row.predicted_answer ?? "", task.gold),
    "error-as-answer": () => isErrorAsAnswer(row, trace),
    // An agent that reports no steps may well have used tools.
    "no-tool": () => trace.some(({ type }) => type === "model") && !trace.some(({ type }) => type === "tool"),
    "plain-wrong": () => true,
  };
  const cause = causes.find((candidate) => applies[candidate]()) ?? "plain-wrong";
  const sighting = step === undefined ? "" : `The gold was in a tool result at step ${step}.`;
  const detail = `${causeTexts[cause][1]} ${sighting}`.trim();
  return { task_id: row.task_id, repeat_index: row.repeat_index, cause, step: step ?? null, detail };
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
  const bare = (text: string): string => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
  const answer = bare(predicted_answer ?? "");
  if (!/error|exception|traceback/.test(answer) && answer.split(" ").length < MIN_ERROR_WORDS) return false;
  return trace.some((event) => {
    if (event.type !== "tool" || !event.failed || bare(event.call.arguments).includes(answer)) return false;
    const error = bare(event.output);
    return error.includes(answer) || (error.split(" ").length >= MIN_ERROR_WORDS && answer.includes(error));
  });
}

/** Whether a wrong answer has the gold's value: with a unit or an article, at another scale, unrounded or in another order. */
export function isWrongForm(answer: string, gold: string): boolean {
  const [given, wanted] = [numberIn(answer), /^-?\d+(\.\d+)?$/.test(gold.trim()) ? gold.trim() : undefined];
  if (wanted !== undefined) return given !== undefined && isSameNumber(given, wanted);
  return tolerant(answer, gold) || (itemsOf(gold) !== "" && itemsOf(answer) === itemsOf(gold));
}

function numberIn(answer: string): number | undefined {
  const spelled = smallNumbers.indexOf(answer.trim().toLowerCase());
  if (spelled >= 0) return spelled;
  const [only, second] = answer.match(NUMBER) ?? [];
  const words = answer.replace(NUMBER, "").match(/\p{L}+/gu) ?? [];
  if (only === undefined || second !== undefined || words.length > MAX_UNIT_WORDS) return undefined;
  return /^-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$/.test(only) ? Number(only.replaceAll(",", "")) : undefined;
}

function isSameNumber(given: number, gold: string): boolean {
  const decimals = Math.min(gold.split(".")[1]?.length ?? 0, 20);
  if (Number(given.toFixed(decimals)) === Number(gold)) return true;
  const isGold = (value: number): boolean => Math.abs(value / Number(gold) - 1) < 1e-9;
  return SCALES.some((scale) => isGold(given * scale) || isGold(given / scale));
}

function itemsOf(text: string): string {
  const bare = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  const items = bare
    .split(/[,;\n]|\band\b/)
    .map((item) => item.replace(/\b(the|an?) (?=\S)|(?!-\d|\.\d)[^\p{L}\p{N}]/gu, ""));
  return items.filter(Boolean).sort().join();
}
