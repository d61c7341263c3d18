import type { TraceEvent } from "../../core/contract/trace.js";
import { oneLine } from "../../core/text/terminal-text.js";
import type { Diagnosis } from "../../green/analysis/diagnosis.js";
import type { ToolStatistics } from "../../green/analysis/tool-statistics.js";
import { countText, type Fact, secondsText, usageFacts, verdictOf } from "../../green/analysis/wording.js";
import type { AttemptRow, TaskRecord } from "../../green/store/records.js";
import { columns, factList, indent, paragraphs } from "./layout.js";

export interface ShownAttempt {
  row: AttemptRow;
  diagnosis: Diagnosis | null;
  trace: TraceEvent[];
}

const CUT_CHARS = 1_500;

/** Whatever an agent or a page wrote is indented, so that it cannot pose as a heading. */
export function taskView(
  task: TaskRecord,
  attempts: ShownAttempt[],
  { full, stepsTitle }: { full?: boolean; stepsTitle: string },
): string {
  const file = task.file_name ? `, attachment ${task.file_name}` : "";
  return paragraphs(
    oneLine(`Task ${task.task_id}, level ${task.level}${file}`, 400),
    block("Question", task.question),
    task.steps && block(stepsTitle, task.steps),
    attempts.length === 0 && paragraphs(block("Gold", task.gold ?? "none"), "This task has not been run yet."),
    ...attempts.map((attempt) => attemptView(task, attempt, attempts.length > 1, full ? Infinity : CUT_CHARS)),
  );
}

function attemptView(task: TaskRecord, attempt: ShownAttempt, numbered: boolean, most: number): string {
  const { row, diagnosis, trace } = attempt;
  const facts: Fact[] = [
    ["Result", verdictOf(row)],
    ["Answer", row.predicted_answer || "none"],
    ["Gold", task.gold ?? "none"],
    ["Cause", diagnosis ? `${diagnosis.cause}. ${diagnosis.detail}` : ""],
    ["Time", row.elapsed_time > 0 ? secondsText(row.elapsed_time) : ""],
    ...(row.usage ? usageFacts(row.usage) : []),
  ];
  const lastWords = trace.findLast((event) => event.type === "model")?.text;
  return paragraphs(
    numbered && `=== Repeat ${row.repeat_index} ===`,
    trace.length === 0 && "No steps were recorded for this attempt.",
    ...trace.map((event) => eventView(event, most)),
    row.reply !== lastWords && row.reply && block("Reply", row.reply),
    row.error && block("Error", row.error),
    factList(facts.filter(([, value]) => value)),
  );
}

function eventView(event: TraceEvent, most: number): string | null {
  const who = event.member ? `[${event.member}] ` : "";
  switch (event.type) {
    case "prompt":
      return block(`${who}Prompt`, cut(event.text, most));
    case "model": {
      const { prompt, completion } = event.tokens;
      const tokens = prompt === null ? "" : `, ${countText(prompt)} tokens in, ${countText(completion ?? 0)} out`;
      const calls = event.calls.map((call) => `> ${call.name} ${cut(call.arguments, most)}`);
      const said = [event.thinking && `(thinking) ${cut(event.thinking, most)}`, event.text, ...calls];
      return block(
        `${who}Step ${event.step} (${secondsText(event.seconds)}${tokens})`,
        said.filter(Boolean).join("\n"),
      );
    }
    case "tool": {
      const state = event.failed ? "failed" : "returned";
      return indent(
        block(`${who}${event.call.name} ${state} (${secondsText(event.seconds)})`, cut(event.output, most)),
      );
    }
    case "thread": {
      const mentions = event.mentions.map((name) => ` @${name}`).join("");
      return block(`${who}Thread ${event.thread}, ${event.action}${mentions}`, event.text);
    }
    case "context":
    case "image":
      return null;
    case "note":
      return event.kind.startsWith("cache_") ? null : block(`${who}Note (${event.kind})`, cut(event.text, most));
  }
}

function block(heading: string, body: string): string {
  return `${oneLine(heading, 200)}:\n${indent(body.trimEnd())}`.trimEnd();
}

function cut(text: string, most: number): string {
  if (text.length <= most) return text;
  return `${text.slice(0, most).toWellFormed()}\n[${countText(text.length - most)} more characters; --full shows them]`;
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
