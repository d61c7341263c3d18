import { difference } from "es-toolkit";
import { estimateTokens, type Message, type ToolMessage } from "../../core/contract/model.js";
import { writeNew } from "../tools/workspace.js";
import type { History, Step } from "./history.js";

/** The share of the window that is left in use. Freeing much at once keeps compaction rare. */
const TARGET = 0.3;
/** Freeing a smaller share of the window is not worth the cache. */
const MIN_GAIN = 0.1;
/** A shorter result takes no more room than its placeholder. */
const MIN_ARCHIVED_CHARS = 240;

export function needsCompaction(history: History): boolean {
  if (!history.isFull) return false;
  const movable = history.steps.slice(0, latestWork(history.steps)).filter(({ isNotes }) => !isNotes);
  return shareOf(movable, history) >= MIN_GAIN;
}

function shareOf(steps: readonly Step[], { tokenRatio, window }: History): number {
  return (estimateTokens(steps.flatMap(({ messages }) => messages)) * tokenRatio) / window;
}

/** Whether enough could leave for the size of the prompt to be why it was refused. */
export function hasOldResults({ steps }: History): boolean {
  return steps.slice(0, latestWork(steps)).some(({ messages }) => messages.some(isLongResult));
}

/**
 * Moves the oldest results to files in `folder`, and then whole steps if that is not enough. The latest step and the
 * latest notes stay. It says what it did, or gives undefined when nothing could leave.
 */
export async function compact(history: History, folder: string): Promise<string | undefined> {
  const steps = [...history.steps];
  const latest = latestWork(steps);
  let excess = (history.tokens - Math.min(history.tokens, history.window) * TARGET) / history.tokenRatio;
  let moved = 0;
  for (const [index, step] of steps.slice(0, latest).entries()) {
    if (excess <= 0) break;
    moved += step.messages.filter(isLongResult).length;
    const shorter = await archiveResults(step, folder);
    excess -= estimateTokens(step.messages) - estimateTokens(shorter.messages);
    steps[index] = shorter;
  }
  // The model's own replies tell it what it has done, so they go only when they alone take much of the window.
  const oldest = oldestSteps(steps, latest, excess);
  const folded = moved === 0 || shareOf(oldest, history) > MIN_GAIN * 2 ? oldest : [];
  if (moved === 0 && folded.length === 0) return undefined;
  history.rewrite(difference(steps, folded), folded.length > 0 ? await archiveSteps(folded, folder) : undefined);
  return `Moved ${moved} old results${folded.length > 0 ? ` and ${folded.length} whole steps` : ""} to files.`;
}

/** The step whose results the model has yet to act on. */
function latestWork(steps: readonly Step[]): number {
  const index = steps.findLastIndex(({ messages }) => messages.some(({ role }) => role === "tool"));
  return Math.max(index, 0);
}

function isLongResult(message: Message): message is ToolMessage {
  return message.role === "tool" && (message.text.length > MIN_ARCHIVED_CHARS || Boolean(message.images?.length));
}

async function archiveResults(step: Step, folder: string): Promise<Step> {
  const archive = async (message: Message, index: number): Promise<Message> => {
    if (!isLongResult(message)) return message;
    const stem = `result-${step.number}-${index}`;
    const images = (message.images ?? []).map(({ mediaType, bytes }, at) =>
      saveNew(folder, `${stem}-${at + 1}`, mediaType.replace(/^.*\/|\W/g, ""), bytes),
    );
    const names = await Promise.all([saveNew(folder, stem, "txt", message.text), ...images]);
    const where = names.includes(undefined)
      ? "Call the tool again if you need it."
      : `It is kept in ${names.slice(0, 3).join(", ")}${names.length > 3 ? " and so on" : ""}`;
    return { role: "tool", callId: message.callId, text: `[Removed to save room. ${where}]` };
  };
  return { ...step, messages: await Promise.all(step.messages.map(archive)) };
}

function oldestSteps(steps: readonly Step[], latest: number, excess: number): Step[] {
  const notes = steps.findLast(({ isNotes }) => isNotes);
  let left = excess;
  return steps.slice(0, latest).filter((step) => {
    if (left <= 0 || step === notes) return false;
    left -= estimateTokens(step.messages);
    return true;
  });
}

async function archiveSteps(steps: readonly Step[], folder: string): Promise<string> {
  const lineOf = (message: Message): string[] =>
    message.role === "assistant"
      ? [message.text, ...message.calls.map((call) => `> ${call.name} ${call.arguments}`)]
      : [message.text];
  const text = steps.flatMap(({ number, messages }) => [`## Step ${number}`, ...messages.flatMap(lineOf)]);
  const range = `${steps[0]?.number}-${steps.at(-1)?.number}`;
  const name = await saveNew(folder, `steps-${range}`, "txt", text.filter(Boolean).join("\n"));
  return `[Your steps ${range} were removed to save room.${name ? ` They are kept in ${name}` : ""}]`;
}

function saveNew(folder: string, stem: string, ending: string, data: string | Uint8Array): Promise<string | undefined> {
  return writeNew(folder, (copy) => `${stem}${copy > 1 ? `_${copy}` : ""}.${ending}`, data).catch(() => undefined);
}
