import { join } from "node:path";
import { usageOf } from "../../../src/core/contract/usage.js";
import { finishRun } from "../../../src/green/evaluator/finish.js";
import { createRun } from "../../../src/green/store/folder.js";
import { readRun } from "../../../src/green/store/reader.js";
import { assembleRun } from "../../../src/green/store/records.js";
import { tempFolder } from "../../support/files.js";

export const START = Date.parse("2026-03-01T10:00:00Z");

export function environment({ settings = {}, profile = {}, agent = {}, ...rest } = {}) {
  const model = { name: "model-a", server: "llama-server", build: "b1", window: 32768, slots: 2, vision: false };
  return {
    format_version: 1,
    started_at: new Date(START).toISOString(),
    label: null,
    settings: {
      dataset: "gaia",
      split: "validation",
      level: null,
      task_ids: null,
      shard_index: 0,
      num_shards: 1,
      num_instances: null,
      timeout: 900,
      max_steps: 40,
      concurrency: 2,
      repeat: 1,
      scorer: "official",
      max_cost: null,
      ...settings,
    },
    dataset: { name: "gaia", revision: "682dd72", tasks_in_level: 53 },
    product: { version: "0.1.0", commit: "0123456789abcdef", dirty: false },
    machine: { cpu: "Some CPU", cores: 8, memory_gb: 16, os: "Linux 6 x64", node: "22.0.0" },
    agent: {
      kind: "executor",
      url: null,
      settings: { OPENAI_MODEL: "model-a" },
      card: { name: "executor", version: "0.1.0", description: "" },
      profile: {
        strategy: "solo",
        model: { ...model, tool_calls: "native", sampling: {} },
        tools: ["web_search", "read_file"],
        tools_off: {},
        prompt_hash: "aaaa1111",
        facts: { leak_guard: true },
        ...profile,
      },
      ...agent,
    },
    rerun: null,
    ...rest,
  };
}

export function task(id, fields = {}) {
  return { task_id: id, level: 1, question: `Question ${id}?`, gold: "Oslo", file_name: null, steps: null, ...fields };
}

export function row(id, correct, fields = {}) {
  const answer = fields.predicted_answer ?? (correct ? "Oslo" : "Bergen");
  return {
    task_id: id,
    repeat_index: 0,
    level: 1,
    is_correct: correct,
    status: "answered",
    predicted_answer: answer,
    reply: `<answer>${answer}</answer>`,
    ended_by: "answer",
    error: null,
    usage: null,
    started_at: new Date(START).toISOString(),
    elapsed_time: 10,
    ...fields,
  };
}

export function failure(id, status, fields = {}) {
  return row(id, false, { status, predicted_answer: null, reply: null, ended_by: null, error: "It broke.", ...fields });
}

/** The events of one model call and the tool call that it asked for. */
export function step(number, name, input, output, { failed = false, text = "", ...rest } = {}) {
  const call = { id: `call-${number}`, name, arguments: JSON.stringify(input) };
  const tokens = { prompt: 1000 * number, cached: 500, completion: 50, cost: null };
  return [
    { type: "model", step: number, seconds: 1.5, text, calls: [call], tokens, ...rest },
    { type: "tool", step: number, seconds: 0.5, call, output, failed, ...rest },
  ];
}

function tasksFor(rows) {
  return [...new Map(rows.map(({ task_id, level }) => [task_id, task(task_id, { level })])).values()];
}

/** A run that is not on disk. */
export function runOf(rows, { tasks = tasksFor(rows), ...rest } = {}) {
  return assembleRun({ dir: "/nowhere/run", environment: environment(rest), tasks }, rows);
}

/** A finished run folder. `traces` are by task id. */
export async function storeRun(rows, { tasks = tasksFor(rows), traces = {}, dir, ...rest } = {}) {
  const writer = await createRun(dir ?? join(tempFolder(), "run"), environment(rest), tasks);
  for (const each of rows) {
    const trace = traces[each.task_id] ?? [];
    writer.record(trace.length > 0 ? { ...each, usage: usageOf(trace) } : each, trace);
  }
  await finishRun(writer);
  return readRun(writer.dir);
}

/** The rows of two runs that are both right, only one right, or neither right on so many tasks. */
export function pairedRows(both, onlyA, onlyB, neither) {
  const kinds = [both, onlyA, onlyB, neither].flatMap((count, kind) => Array(count).fill(kind));
  return [
    kinds.map((kind, at) => row(`t${at}`, kind === 0 || kind === 1)),
    kinds.map((kind, at) => row(`t${at}`, kind === 0 || kind === 2, { elapsed_time: 20 })),
  ];
}
