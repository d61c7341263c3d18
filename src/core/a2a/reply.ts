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
const INTERNAL_TYPE = /^(thought|thinking|reasoning|(function|tool)[_-](call|response|result))$/i;

/** The text of artifacts or messages, without the agent's thoughts and tool calls. Data counts only without text. */
export function replyText(outputs: readonly Output[]): string {
  const visible = outputs.filter(isVisible).map(({ parts }) => parts.filter(isVisible));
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

function isVisible({ metadata }: { metadata: Metadata | undefined }): boolean {
  return !Object.entries(metadata ?? {}).some(([key, value]) =>
    typeof value === "string"
      ? TYPE_KEY.test(key) && INTERNAL_TYPE.test(value)
      : value === true && THOUGHT_FLAG.test(key),
  );
}
