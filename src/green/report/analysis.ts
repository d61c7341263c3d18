import type { EvalResult } from "../../core/contract/result.js";
import type { TraceEvent } from "../../core/contract/trace.js";
import { type Diagnosis, diagnose } from "../analysis/diagnosis.js";
import { sum } from "../analysis/statistics.js";
import { summarize } from "../analysis/summary.js";
import { type ToolStatistics, toolStatistics } from "../analysis/tool-statistics.js";
import { runName, sideLetter } from "../analysis/wording.js";
import { type AttemptRow, rowsByTask, type StoredRun, type TaskRecord } from "../store/records.js";
import { readTrace } from "../store/traces.js";

/** All that a report says of one run. */
export interface Analysis {
  side: string;
  name: string;
  run: StoredRun;
  result: EvalResult;
  tasks: Map<string, TaskRecord>;
  attempts: Map<string, AttemptRow[]>;
  diagnoses: Map<AttemptRow, Diagnosis>;
  tools: ToolStatistics[];
}

/** Reads each trace once and keeps none. */
export function analyse(run: StoredRun, position: number, isPublic: boolean): Analysis {
  const tasks = new Map(run.tasks.map((task) => [task.task_id, task]));
  const diagnoses = new Map<AttemptRow, Diagnosis>();
  function* diagnosedTraces(): Generator<readonly TraceEvent[]> {
    for (const row of run.rows) {
      const [task, trace] = [tasks.get(row.task_id), readTrace(run, row)];
      const diagnosis = task && diagnose(task, row, trace);
      if (diagnosis) diagnoses.set(row, diagnosis);
      yield trace;
    }
  }
  const used = toolStatistics(diagnosedTraces());
  const tools = isPublic ? withoutInventedNames(used, run.environment.agent.profile?.tools ?? []) : used;
  return {
    side: sideLetter(position),
    name: runName(run),
    run,
    result: summarize(run),
    tasks,
    attempts: rowsByTask(run),
    diagnoses,
    tools,
  };
}

/** A model can call a "tool" by any name, a piece of the question included. Such a call always fails. */
function withoutInventedNames(tools: ToolStatistics[], listed: string[]): ToolStatistics[] {
  const isReal = ({ name, calls, failures }: ToolStatistics): boolean =>
    listed.includes(name) || (failures < calls && /^[\w-]{1,64}$/.test(name));
  const invented = tools.filter((tool) => !isReal(tool));
  const total = (field: "calls" | "failures" | "seconds"): number => sum(invented.map((tool) => tool[field]));
  const rest = { name: "(unlisted)", calls: total("calls"), failures: total("failures"), seconds: total("seconds") };
  return [...tools.filter(isReal), ...(invented.length > 0 ? [rest] : [])];
}

/** `xlsx`, or `none`. Only a short extension is shown, since a file's name is gated text. */
export function attachmentType(fileName: string | null): string {
  return fileName ? (/\.([a-z\d]{1,8})$/i.exec(fileName)?.[1]?.toLowerCase() ?? "other") : "none";
}
