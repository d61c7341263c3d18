import { gzipSync } from "node:zlib";
import { causeLabels, goldSighting } from "../analysis/diagnosis.js";
import { type Fact, secondsText, stepsTitle, usageFacts, verdictOf } from "../analysis/wording.js";
import { type AttemptRow, isTimed } from "../store/records.js";
import { readTrace } from "../store/traces.js";
import type { Analysis } from "./analysis.js";
import type { TaskLine } from "./task-table.js";

/** Above this a task is compressed: the size of the file is what decides how soon a long run's report opens. */
const PLAIN_CHARS = 16_384;

/** A task's gated text and traces, in a block that the browser skips until `assets/report/data.js` asks for it. */
export function taskData(analyses: Analysis[], { task, attempts }: TaskLine, index: number): string {
  const runs = analyses.map((analysis, at) => ({
    side: analysis.side,
    name: analysis.name,
    attempts: (attempts[at] ?? []).map((row) => attemptData(analysis, row)),
  }));
  const owner = analyses.find(({ tasks }) => tasks.has(task.task_id));
  const json = JSON.stringify({ task, stepsTitle: owner && stepsTitle(owner.run), runs });
  if (json.length > PLAIN_CHARS) {
    return `<script type="application/gzip" id="task-${index}">${gzipSync(json, { level: 3 }).toString("base64")}</script>\n`;
  }
  return `<script type="application/json" id="task-${index}">${json.replaceAll("<", "\\u003c")}</script>\n`;
}

function attemptData({ run, tasks, diagnoses }: Analysis, row: AttemptRow): object {
  const diagnosis = diagnoses.get(row);
  const [task, trace] = [tasks.get(row.task_id), readTrace(run, row)];
  // Members number their steps apart, so a step does not name one event.
  const sighting = task && typeof diagnosis?.step === "number" ? goldSighting(task, trace) : undefined;
  const time: Fact[] = isTimed(run) ? [["Time", secondsText(row.elapsed_time)]] : [];
  return {
    verdict: verdictOf(row),
    answer: row.predicted_answer,
    reply: row.reply,
    error: row.error,
    cause: diagnosis && {
      label: causeLabels[diagnosis.cause],
      detail: diagnosis.detail,
      event: sighting && trace.indexOf(sighting),
    },
    facts: [...time, ...(row.usage ? usageFacts(row.usage) : [])],
    trace,
  };
}
