import type { TraceEvent } from "../../core/contract/trace.js";
import { usageOf } from "../../core/contract/usage.js";
import { oneLine } from "../../core/text/terminal-text.js";
import type { OpenAttempt } from "../../green/analysis/activity.js";
import type { Diagnosis } from "../../green/analysis/diagnosis.js";
import { type Input, type Nested, nestedTimeline, type Step } from "../../green/analysis/timeline.js";
import type { ToolStatistics } from "../../green/analysis/tool-statistics.js";
import { inputTitles, noteWording, stepTitle, tokenTexts } from "../../green/analysis/trace-wording.js";
import { countText, type Fact, secondsText, usageFacts, verdictOf } from "../../green/analysis/wording.js";
import { type Opinion, opinionCauses } from "../../green/store/opinions.js";
import type { AttemptRow, TaskRecord } from "../../green/store/records.js";
import { imageName } from "../../green/store/traces.js";
import { columns, factList, indent, paragraphs } from "./layout.js";

export interface EndedAttempt {
  row: AttemptRow;
  diagnosis: Diagnosis | null;
  opinion?: Opinion | undefined;
  trace: TraceEvent[];
}

export interface UnfinishedAttempt extends OpenAttempt {
  trace: TraceEvent[];
}

const MAX_CHARS = 1_500;
/** The system prompt and the tools are the same for every task. */
const MAX_SETUP_CHARS = 200;

/** Whatever an agent or a page wrote is indented, so that it cannot pose as a heading. */
export function taskView(
  task: TaskRecord,
  attempts: (EndedAttempt | UnfinishedAttempt)[],
  { full, stepsTitle }: { full?: boolean; stepsTitle: string },
): string {
  const file = task.file_name ? `, attachment ${task.file_name}` : "";
  const attemptView = (attempt: EndedAttempt | UnfinishedAttempt): string =>
    paragraphs(
      attempts.length > 1 && `=== Repeat ${("row" in attempt ? attempt.row : attempt).repeat_index} ===`,
      attempt.trace.length === 0 && "No steps were recorded for this attempt.",
      ...nestedTimeline(attempt.trace).map((entry) => entryView(entry, full ? Infinity : MAX_CHARS)),
      "row" in attempt ? endingView(task, attempt) : progressView(task, attempt),
    );
  return paragraphs(
    oneLine(`Task ${task.task_id}, level ${task.level}${file}`, 400),
    block("Question", task.question),
    task.steps && block(stepsTitle, task.steps),
    attempts.length === 0 && paragraphs(block("Gold", task.gold ?? "none"), "This task has not been run yet."),
    ...attempts.map(attemptView),
  );
}

function endingView(task: TaskRecord, { row, diagnosis, opinion, trace }: EndedAttempt): string {
  const facts: Fact[] = [
    ["Result", verdictOf(row)],
    ["Answer", row.predicted_answer || "none"],
    ["Gold", task.gold ?? "none"],
    ["Also right", task.aliases?.join("; ") ?? ""],
    ["Cause", diagnosis ? `${diagnosis.cause}. ${diagnosis.detail}` : ""],
    ["Model's opinion", opinion ? opinionText(opinion) : ""],
    ["Judge", oneLine(row.judgement?.reason ?? "", 400)],
    ["Time", row.elapsed_time > 0 ? secondsText(row.elapsed_time) : ""],
    ["Waiting, off the clock", row.waited_time ? secondsText(row.waited_time) : ""],
    ...(row.usage ? usageFacts(row.usage) : []),
  ];
  const lastText = trace.findLast((event) => event.type === "model")?.text;
  return paragraphs(
    row.reply !== lastText && row.reply && block("Reply", row.reply),
    row.error && block("Error", row.error),
    factList(facts.filter(([, value]) => value)),
  );
}

function opinionText({ cause, step, advice }: Opinion): string {
  return `${opinionCauses[cause][0]}${step === null ? "" : `, from step ${step}`}. ${oneLine(advice, 400)}`;
}

function progressView(task: TaskRecord, { running, trace }: UnfinishedAttempt): string {
  const state = running ? "still running" : "cut off; a resume takes it up";
  return factList([["Result", state], ["Gold", task.gold ?? "none"], ...usageFacts(usageOf(trace))]);
}

function entryView({ entry, delegated }: Nested, maxChars: number): string {
  const who = entry.member ? `[${entry.member}] ` : "";
  switch (entry.type) {
    case "input":
      return block(who + inputTitles[entry.kind], inputText(entry, maxChars));
    case "model":
      return paragraphs(
        stepView(entry, who, maxChars),
        ...[...delegated.values()].flat().map((inner) => indent(entryView(inner, maxChars), "  │ ")),
        ...entry.results.map((result) => entryView({ entry: result, delegated }, maxChars)),
      );
    case "tool": {
      const state = entry.failed ? "failed" : "returned";
      return indent(
        block(`${who}${entry.call.name} ${state} (${secondsText(entry.seconds)})`, cut(entry.output, maxChars)),
      );
    }
    case "thread": {
      const mentions = entry.mentions.map((name) => ` @${name}`).join("");
      return block(`${who}Thread ${entry.thread}, ${entry.action}${mentions}`, entry.text);
    }
    case "note": {
      const { title, text } = noteWording(entry);
      return block(who + title, cut(text, maxChars));
    }
  }
}

function inputText({ kind, text, images }: Input, maxChars: number): string {
  const isSetup = kind !== "prompt" && kind !== "message" && Number.isFinite(maxChars);
  const files = images.map((image) => `[image: images/${imageName(image)}]`);
  return [cut(text, isSetup ? MAX_SETUP_CHARS : maxChars), ...files].filter(Boolean).join("\n");
}

function stepView(step: Step, who: string, maxChars: number): string {
  const calls = step.calls.map((call) => `> ${call.name} ${cut(call.arguments, maxChars)}`);
  const said = [step.thinking && `(thinking) ${cut(step.thinking, maxChars)}`, step.text, ...calls];
  const figures = [secondsText(step.seconds), ...tokenTexts(step.tokens)].join(", ");
  return block(`${who}${stepTitle(step)} (${figures})`, said.filter(Boolean).join("\n"));
}

function block(heading: string, body: string): string {
  return `${oneLine(heading, 200)}:\n${indent(body.trimEnd())}`.trimEnd();
}

function cut(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return `${text.slice(0, maxChars).toWellFormed()}\n[${countText(text.length - maxChars)} more characters; --full shows them]`;
}

export function toolsView(tools: ToolStatistics[]): string | false {
  const rows = tools.map(({ name, calls, failures, seconds }) => [
    oneLine(name, 40),
    countText(calls),
    countText(failures),
    secondsText(seconds),
  ]);
  return tools.length > 0 && columns([["Tool", "Calls", "Failures", "Time"], ...rows]);
}
