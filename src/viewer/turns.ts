import type { EventOf, ToolCall } from "../core/contract/trace.js";
import { showsGold } from "../green/analysis/gold.js";
import type { Input, Nested, Step } from "../green/analysis/timeline.js";
import { inputTitles, noteWording, readableArguments, stepTitle, tokenTexts } from "../green/analysis/trace-wording.js";
import { secondsText } from "../green/analysis/wording.js";
import { imageName } from "../green/store/traces.js";
import type { CallData, TurnData } from "./data.js";

type GoldTest = (text: string) => boolean;

const inputKinds: Record<Input["kind"], TurnData["kind"]> = {
  system: "setup",
  tools: "setup",
  earlier: "setup",
  rewritten: "setup",
  side: "side",
  prompt: "prompt",
  message: "message",
};
const threadActions = { create: "opened", add: "added to", remove: "removed from", message: "on", close: "closed" };
const warningNotes = ["leak", "search_blocked", "last_call", "cut", "retry"];

export function turnData({ entry, delegated }: Nested, holdsGold: GoldTest): TurnData {
  const { member } = entry;
  switch (entry.type) {
    case "input": {
      const { kind, text, images } = entry;
      return { kind: inputKinds[kind], title: inputTitles[kind], member, text, images: images.map(imageName) };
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
