import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { arch, availableParallelism, cpus, release, totalmem, type } from "node:os";
import { promisify } from "node:util";
import { attemptAsync } from "es-toolkit";
import type { BenchmarkTask } from "../../core/contract/benchmark.js";
import { parseEvalConfig } from "../../core/contract/request.js";
import { packagePath, packageVersion } from "../../core/process/package.js";
import { childEnvironment, type Host } from "../../core/settings/host.js";
import { RUN_FORMAT_VERSION, type RunEnvironment, type RunSettings, type TaskRecord } from "./records.js";

/** Limits are zero, since none is known. */
const NO_LIMITS = { num_instances: null, timeout: 0, max_steps: 0, concurrency: 1, max_cost: null };

export async function describeHost(host: Host): Promise<Pick<RunEnvironment, "product" | "machine">> {
  return {
    product: { version: packageVersion(), ...(await describeCheckout(packagePath(""), host)) },
    machine: {
      cpu: cpus()[0]?.model.trim() || arch(),
      cores: availableParallelism(),
      memory_gb: Number((totalmem() / 2 ** 30).toFixed(1)),
      os: `${type()} ${release()} ${arch()}`,
      node: process.versions.node,
    },
  };
}

/** Only a repository whose root is `root` counts: git would otherwise report the project that installed us. */
export async function describeCheckout(root: string, host: Host): Promise<Omit<RunEnvironment["product"], "version">> {
  const status = ["--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"];
  const options = { cwd: root, env: childEnvironment(host), timeout: 5_000 };
  const git = (): Promise<{ stdout: string }> => promisify(execFile)("git", ["--git-dir=.git", ...status], options);
  const stdout = (existsSync(`${root}/.git`) && (await attemptAsync(git))[1]?.stdout) || "";
  const commit = /^# branch\.oid ([0-9a-f]+)$/m.exec(stdout)?.[1] ?? null;
  return { commit, dirty: commit ? /^[^#\n]/m.test(stdout) : null };
}

/** The record of answers that were not produced here. */
export function importedEnvironment(
  known: Partial<Pick<RunEnvironment, "label" | "started_at" | "product" | "machine">> &
    Pick<RunEnvironment, "dataset">,
  settings: Partial<RunSettings> & Pick<RunSettings, "dataset" | "scorer">,
): RunEnvironment {
  return {
    format_version: RUN_FORMAT_VERSION,
    started_at: new Date().toISOString(),
    label: null,
    settings: { ...parseEvalConfig({}).config, ...NO_LIMITS, ...settings },
    product: { version: "", commit: null, dirty: null },
    machine: { cpu: "", cores: 0, memory_gb: 0, os: "", node: "" },
    agent: { kind: "predictions", url: null, settings: {}, card: null, profile: null },
    rerun: null,
    ...known,
  };
}

export function taskRecord(task: BenchmarkTask): TaskRecord {
  const { id, level, question, gold, aliases, fileName, fileHash, steps } = task;
  const file = { file_name: fileName, ...(fileHash && { file_hash: fileHash }) };
  return { task_id: id, level, question, gold, ...(aliases && { aliases }), ...file, steps };
}
