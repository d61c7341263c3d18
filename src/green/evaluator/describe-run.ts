import type { BenchmarkTask } from "../../core/contract/benchmark.js";
import { defaults, type EvalConfig, ranges } from "../../core/contract/request.js";
import type { LoadedBenchmark } from "../benchmarks/index.js";
import type { OpenScorer } from "../scoring/scorer.js";
import { RUN_FORMAT_VERSION, type RunEnvironment, type TaskRecord } from "../store/records.js";
import type { EvaluationOptions } from "./options.js";
import type { Participant } from "./participant.js";

/** What `environment.json` says of a run that starts now. */
export function describeRun(
  config: Omit<EvalConfig, "scorer"> & OpenScorer["names"],
  benchmark: LoadedBenchmark,
  { capacity, record }: Participant,
  host: Pick<RunEnvironment, "product" | "machine">,
  options: EvaluationOptions,
): RunEnvironment {
  return {
    format_version: RUN_FORMAT_VERSION,
    started_at: new Date().toISOString(),
    label: options.label ?? null,
    settings: {
      dataset: options.dataset,
      ...config,
      split: benchmark.split,
      num_instances: config.num_instances ?? null,
      concurrency: config.concurrency ?? Math.min(Math.ceil(capacity || defaults.concurrency), ranges.concurrency.max),
      max_cost: options.maxCost ?? null,
    },
    dataset: {
      name: benchmark.name,
      revision: benchmark.revision,
      tasks_in_level: benchmark.tasks.length,
      ...(benchmark.isCustom && { traits: benchmark.traits }),
    },
    ...host,
    agent: record,
    rerun: options.rerun ?? null,
  };
}

export function taskRecord(task: BenchmarkTask): TaskRecord {
  const { id, level, question, gold, aliases, fileName, fileHash, steps } = task;
  const file = { file_name: fileName, ...(fileHash && { file_hash: fileHash }) };
  return { task_id: id, level, question, gold, ...(aliases && { aliases }), ...file, steps };
}
