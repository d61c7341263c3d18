import type { Part } from "@a2a-js/sdk";
import { hasMarkedAnswer } from "../answers/extract.js";
import type { Metadata } from "./metadata.js";
import { textIn } from "./parts.js";

/** An artifact or a message. */
interface Output {
  name?: string;
  parts: readonly Part[];
  metadata: Metadata | undefined;
}

/** A2A has no field for these. ADK sets `adk_thought` and `adk_type`; others use another prefix, or none. */
const THOUGHT_FLAG = /(^|[_.:/])(thought|thinking|reasoning)$/i;
const TYPE_KEY = /(^|[_.:/])(type|kind)$/i;
const THOUGHT_TYPE = /^(thought|thinking|reasoning)$/i;
const TOOL_TYPE = /^(function|tool)[_-](call|response|result)$/i;
/** The end of one text and the start of the next, with a NUL between them: at a space, in a word or number, or at a sign. */
const CUT_INSIDE_TEXT = /[ ,(<$/-]\0|\0[ ,.:;)>%'’]|\0-\p{L}|\p{L}\0[\p{Ll}\p{Lo}]|\p{Lu}\0\p{Lu}(?!\p{Ll})|\d\.?\0\d/u;

/**
 * The text of artifacts or messages, without the agent's thoughts and tool calls. What it said before its last tool
 * call is left out too, unless only that marks an answer.
 */
export function replyText(outputs: readonly Output[]): string {
  const spoken = outputs.filter((output) => !isThought(output));
  const lastCall = spoken.findLastIndex(({ parts }) => parts.some(isToolCall));
  const whole = textOf(spoken);
  const calling = spoken[lastCall];
  if (!calling) return whole;
  const parts = calling.parts.slice(calling.parts.findLastIndex(isToolCall));
  const last = textOf([{ ...calling, parts }, ...spoken.slice(lastCall + 1)]);
  return last === "" || (hasMarkedAnswer(whole) && !hasMarkedAnswer(last)) ? whole : last;
}

/** Data counts only where there is no text. */
function textOf(outputs: readonly Output[]): string {
  const groups: { name: string; texts: string[] }[] = [];
  const visible = outputs.map(({ parts }) => parts.filter((part) => !isThought(part) && !isToolCall(part)));
  for (const [at, parts] of visible.entries()) {
    // The text parts of one output are pieces of one text, which an agent that streams may cut inside a word.
    const text = parts.map((part) => (isText(part) ? textIn([part]) : "")).join("");
    if (text === "") continue;
    const name = outputs[at]?.name?.replace(/\d/g, "") ?? "";
    const last = groups.at(-1);
    if (last?.name === name) last.texts.push(text);
    else groups.push({ name, texts: [text] });
  }
  const texts = groups.flatMap(({ texts }) => (areChunks(texts) ? [texts.join("")] : texts));
  return texts.filter((text) => text.trim()).join("\n") || textIn(visible.flat().filter((part) => !isText(part)));
}

/** Some agents stream each chunk as an artifact of its own. One cut where no whole text would end gives that away. */
function areChunks(texts: string[]): boolean {
  return texts.slice(1).some((text, at) => {
    const before = texts[at] ?? "";
    const isInTag = before.lastIndexOf("<answer>") > before.lastIndexOf("</answer>");
    return isInTag || CUT_INSIDE_TEXT.test(`${before.slice(-2)}\0${text.slice(0, 2)}`);
  });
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
