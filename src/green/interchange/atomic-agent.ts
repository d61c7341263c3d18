import { resolve } from "node:path";
import { z } from "zod";
import { GaiaError } from "../../core/contract/errors.js";
import { addUsage } from "../../core/contract/usage.js";
import { decodeText } from "../../core/text/decode.js";
import { importedEnvironment } from "../store/provenance.js";
import { parseStrictly, readBytes } from "../store/reader.js";
import { type AttemptRow, assembleRun, type StoredRun, type TaskRecord } from "../store/records.js";

const text = z.string().nullish();
const amount = z.number().nonnegative().nullish();

const lineSchema = z.object({
  at: z.union([z.string(), z.number()]).nullish(),
  row: z.object({
    task_id: z.string(),
    Question: text,
    Level: z.coerce.number().pipe(z.literal([1, 2, 3])),
    "Final answer": z.union([z.string(), z.number().transform(String)]).nullish(),
    file_name: text,
  }),
  result: z.object({
    agentId: z.string(),
    rawReply: text,
    extractedAnswer: text,
    correct: z.boolean().nullish(),
    skipped: z.boolean().nullish(),
    error: text,
    metrics: z
      .object({
        stepCount: amount,
        promptTokens: amount,
        predictedTokens: amount,
        toolErrors: amount,
        wallClockMs: amount,
        timedOut: z.boolean().nullish(),
      })
      .nullish(),
  }),
});
type Line = z.infer<typeof lineSchema>;

/** One run for each agent in atomic-agent's `matrix.jsonl`, with that harness's own verdicts. */
export function readAtomicMatrix(path: string): StoredRun[] {
  const explainAt = (line: number) => (problem: string) =>
    `${path}, line ${line}, is not a line of atomic-agent's matrix.jsonl (${problem}). ` +
    "To compare a predictions file, make a run of it first: gaia score FILE --out DIR";
  const lines = decodeText(readBytes(path))
    .split(/\r\n?|\n/)
    .flatMap((line, at) => (line.trim() ? [parseStrictly(lineSchema, line, explainAt(at + 1))] : []));
  if (lines.length === 0) throw new GaiaError(`${path} is empty. Name a run folder or atomic-agent's matrix.jsonl.`);
  const agents = new Set(lines.map((line) => line.result.agentId));
  return [...agents].map((agent) => runOf(path, agent, lines));
}

function runOf(path: string, agent: string, all: Line[]): StoredRun {
  const lines = all.filter((line) => line.result.agentId === agent);
  const tasks = [...new Map(lines.map((line) => [line.row.task_id, taskOf(line)])).values()];
  const [level = null, otherLevel] = new Set(tasks.map((task) => task.level));
  const environment = importedEnvironment(
    { label: agent, started_at: "", dataset: { name: "gaia", revision: null, tasks_in_level: tasks.length } },
    { dataset: "gaia", scorer: "atomic-agent", level: otherLevel ? null : level },
  );
  environment.agent.card = { name: agent, version: "", description: "" };
  const rows = lines.filter((line) => !line.result.skipped).map(rowOf);
  return { ...assembleRun({ dir: resolve(path), environment, tasks }, rows), source: "atomic-agent" };
}

function taskOf({ row }: Line): TaskRecord {
  const gold = row["Final answer"]?.trim();
  return {
    task_id: row.task_id,
    level: row.Level,
    question: row.Question ?? "",
    gold: gold && gold !== "?" ? gold : null,
    file_name: row.file_name || null,
    steps: null,
  };
}

function rowOf(line: Line): AttemptRow {
  const { metrics, correct, error, rawReply, extractedAnswer } = line.result;
  const elapsed = metrics?.wallClockMs ?? 0;
  const failure = metrics?.timedOut ? "timeout" : error ? "error" : undefined;
  const usage = {
    steps: metrics?.stepCount,
    prompt_tokens: metrics?.promptTokens,
    completion_tokens: metrics?.predictedTokens,
    tool_errors: metrics?.toolErrors,
  };
  return {
    task_id: line.row.task_id,
    repeat_index: 0,
    level: line.row.Level,
    is_correct: taskOf(line).gold === null ? null : correct === true,
    status: correct ? "answered" : (failure ?? "answered"),
    predicted_answer: extractedAnswer ?? null,
    reply: rawReply ?? null,
    ended_by: null,
    error: error ?? null,
    usage: addUsage([usage]),
    // A line is stamped when its task ends.
    started_at: new Date((new Date(line.at ?? 0).getTime() || 0) - elapsed).toISOString(),
    elapsed_time: elapsed / 1000,
  };
}
