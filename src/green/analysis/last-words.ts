import { extractAnswer } from "../../core/answers/extract.js";
import type { EventOf, TraceEvent } from "../../core/contract/trace.js";
import type { AttemptRow } from "../store/records.js";

/** The step that gave the answer. Of a vote or a team, that of the last member who gave this answer. */
export function answeringStep(row: AttemptRow, trace: readonly TraceEvent[]): EventOf<"model"> | undefined {
  const steps = trace.filter((event) => event.type === "model").filter(({ purpose }) => !purpose);
  const lastOfEach = steps.filter((step) => step === steps.findLast(({ member }) => member === step.member));
  return lastOfEach.findLast(({ text }) => extractAnswer(text) === row.predicted_answer) ?? steps.at(-1);
}

/** Our agent's reply is the bare answer, and the reasons for it are only in its trace. */
export function lastWords(row: AttemptRow, trace: readonly TraceEvent[]): string {
  const [reply, step] = [row.reply ?? "", answeringStep(row, trace)];
  return step && row.status === "answered" && step.text.length > reply.length ? step.text : reply;
}
