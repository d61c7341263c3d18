import { capitalize } from "es-toolkit";
import type { EventOf, Tokens } from "../../core/contract/trace.js";
import { strictJson } from "../../core/text/json.js";
import type { Input } from "./timeline.js";
import { countText, moneyText } from "./wording.js";

// The terminal, the viewer and the text that a model diagnoses all name the parts of a trace alike.

export const inputTitles: Record<Input["kind"], string> = {
  system: "System prompt",
  tools: "Tools offered",
  earlier: "Earlier turns",
  prompt: "Prompt",
  message: "Sent to the model",
  rewritten: "Sent in place of older messages",
  side: "Side request",
};

const noteTitles: Partial<Record<EventOf<"note">["kind"], string>> = {
  compaction: "Context shortened",
  last_call: "Asked for the final answer",
  adapted: "Request adapted",
  info: "Note",
};

const lastCallReasons = new Map([
  ["answer", "The reply held no marked answer."],
  ["steps", "The step limit was reached."],
  ["deadline", "The time was running out."],
  ["repetition", "The model kept repeating a call."],
  ["context", "The context window was full."],
  ["cost", "The cost limit was reached."],
  ["fault", "The endpoint failed."],
]);

export function noteWording({ kind, text }: EventOf<"note">): { title: string; text: string } {
  return {
    title: noteTitles[kind] ?? capitalize(kind.replaceAll("_", " ")),
    text: (kind === "last_call" && lastCallReasons.get(text)) || text,
  };
}

export function stepTitle({ step, purpose }: Pick<EventOf<"model">, "step" | "purpose">): string {
  return purpose ? `Side call for ${purpose.replaceAll("_", " ")}` : `Step ${step}`;
}

export function tokenTexts({ prompt, cached, completion, cost }: Tokens): string[] {
  return [
    prompt !== null && `${countText(prompt)} in${cached ? ` (${countText(cached)} cached)` : ""}`,
    completion !== null && `${countText(completion)} out`,
    cost && moneyText(cost),
  ].filter((text) => typeof text === "string");
}

/** JSON's escapes make code unreadable, so each argument is shown as its own text. */
export function readableArguments(json: string): string {
  const input = strictJson(json);
  if (typeof input !== "object" || input === null) return json;
  const lines = Object.entries(input).map(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return `${name}:${text.includes("\n") ? "\n" : " "}${text}`;
  });
  return lines.join("\n");
}
