import type { Part } from "@a2a-js/sdk";
import { hasMarkedAnswer } from "../answers/marked.js";
import type { Metadata } from "./metadata.js";
import { textIn } from "./parts.js";

/** An artifact or a message. */
interface Output {
  parts: readonly Part[];
  metadata: Metadata | undefined;
}

/** A2A has no field for these. ADK sets `adk_thought` and `adk_type`; others use another prefix, or none. */
const THOUGHT_FLAG = /(^|[_.:/])(thought|thinking|reasoning)$/i;
const TYPE_KEY = /(^|[_.:/])(type|kind)$/i;
const THOUGHT_TYPE = /^(thought|thinking|reasoning)$/i;
const TOOL_TYPE = /^(function|tool)[_-](call|response|result)$/i;

/**
 * The text of artifacts or messages, without the agent's thoughts and tool calls. What it said before its last tool
 * call is left out too, unless only that marks an answer.
 */
export function replyText(outputs: readonly Output[]): string {
  const spoken = outputs.filter((output) => !isThought(output)).map(({ parts }) => parts);
  const lastCall = spoken.findLastIndex((parts) => parts.some(isToolCall));
  const whole = textOf(spoken);
  const parts = spoken[lastCall];
  if (!parts) return whole;
  const last = textOf([parts.slice(parts.findLastIndex(isToolCall)), ...spoken.slice(lastCall + 1)]);
  return last === "" || (hasMarkedAnswer(whole) && !hasMarkedAnswer(last)) ? whole : last;
}

/** Data counts only where there is no text. */
function textOf(outputs: readonly (readonly Part[])[]): string {
  const visible = outputs.map((parts) => parts.filter((part) => !isThought(part) && !isToolCall(part)));
  // The text parts of one output are pieces of one text, which an agent that streams may cut inside a word.
  const texts = visible.map((parts) => parts.map((part) => (isText(part) ? textIn([part]) : "")).join(""));
  return texts.filter((text) => text.trim()).join("\n") || textIn(visible.flat().filter((part) => !isText(part)));
}

/** Artifacts hold a task's result, unless only its final status marks an answer. */
export function replyOf(artifactText: string, statusText: string): string {
  if (artifactText === "") return statusText;
  const isInStatus = hasMarkedAnswer(statusText) && !hasMarkedAnswer(artifactText);
  return isInStatus ? `${artifactText}\n\n${statusText}` : artifactText;
}

function isText({ content }: Part): boolean {
  return content?.$case === "text";
}

function isThought({ metadata }: Output | Part): boolean {
  const isFlagged = Object.entries(metadata ?? {}).some(([key, value]) => value === true && THOUGHT_FLAG.test(key));
  return isFlagged || hasType(metadata, THOUGHT_TYPE);
}

function isToolCall({ metadata }: Part): boolean {
  return hasType(metadata, TOOL_TYPE);
}

function hasType(metadata: Metadata | undefined, type: RegExp): boolean {
  return Object.entries(metadata ?? {}).some(
    ([key, value]) => TYPE_KEY.test(key) && typeof value === "string" && type.test(value),
  );
}
