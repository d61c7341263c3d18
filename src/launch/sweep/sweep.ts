import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { omit } from "es-toolkit";
import { Ledger } from "../../core/attempt/budget.js";
import { GaiaError, messageOf, UsageError } from "../../core/contract/errors.js";
import type { OnProgress } from "../../core/contract/progress.js";
import { Cleanup } from "../../core/process/cleanup.js";
import { Scope } from "../../core/process/waiting.js";
import type { Environment } from "../../core/settings/environment.js";
import { readGreenSettings } from "../../core/settings/settings.js";
import { oneLine } from "../../core/text/terminal-text.js";
import type { Stop } from "../../green/evaluator/pacer.js";
import type { Tally } from "../../green/evaluator/tally.js";
import { discardUnstartedRun, newRunFolder, refuseUsedFolder, takenFolder } from "../../green/store/folder.js";
import type { AttemptRow } from "../../green/store/records.js";
import {
  cellName,
  isSweepFolder,
  readSweepRecord,
  type StoredSweep,
  SWEEP_FORMAT_VERSION,
  type SweepRecord,
  writeSweep,
} from "../../green/store/sweep.js";
import { launch } from "../launch.js";
import { sharedLocalModels } from "../model.js";
import type { LaunchOptions } from "../options.js";
import { isAgentName } from "../target.js";
import { type Factor, gridOf } from "./grid.js";
import { Turns } from "./turns.js";

/** `out`, `resume` and `maxCost` are the whole sweep's. */
export interface SweepOptions extends Omit<LaunchOptions, "onTally"> {
  vary: Factor[];
  env: Environment;
  signal: AbortSignal;
  onProgress: OnProgress;
  onTally(cell: number, tally: Tally, row?: AttemptRow): void;
}

/** Launches every cell at once. None gets a folder before all have their tasks and agents, and they then take turns. */
export async function runSweep(options: SweepOptions): Promise<{ sweep: StoredSweep; stop: Stop | undefined }> {
  const dir = resolve(options.resume ?? options.out ?? newRunFolder("runs"));
  const record = options.resume === undefined ? await newRecord(dir, options) : await resumedRecord(dir, options);
  const ledger = new Ledger(record.max_cost, "sweep");
  const turns = new Turns(record.cells.length, () => {
    writeSweep(dir, record);
    options.onStart?.(dir);
  });
  using scope = new Scope(options.signal);
  scope.signal.addEventListener("abort", () => turns.halt({ cause: "interrupted", message: "Interrupted." }));
  const allReady = barrier(record.cells.length, scope.signal);
  await using cleanup = new Cleanup();
  const startModel = sharedLocalModels(cleanup);
  const onProgress = withoutRepeats(options.onProgress);

  const launches = record.cells.map(async (_, cell) => {
    try {
      const extras = { cell, ledger, pacer: turns.pacerOf(cell), onAgentReady: allReady, startModel };
      const watching = { signal: scope.signal, onProgress, onTally: options.onTally.bind(null, cell) };
      return (await launch({ ...cellOptions(options, dir, record, cell), ...extras, ...watching })).run;
    } catch (error) {
      scope.abort(blamed(error, cellName(record.factors, record.cells[cell]?.levels ?? [])));
      turns.leave(cell, undefined);
      throw scope.signal.reason;
    }
  });
  await Promise.allSettled(launches);
  // The calls that were in flight at the stop have been paid for since.
  const stop =
    turns.stop?.cause === "cost"
      ? { ...turns.stop, message: ledger.failure?.message ?? turns.stop.message }
      : turns.stop;
  return { sweep: { ...record, dir, runs: await Promise.all(launches) }, stop };
}

async function newRecord(dir: string, options: SweepOptions): Promise<SweepRecord> {
  const { vary, maxCost } = options;
  if (vary.length === 0) throw new UsageError("Say what to compare, as in --vary model=a,b.");
  if (isSweepFolder(dir)) throw takenFolder(dir, "sweep");
  refuseUsedFolder(dir);
  const grid = gridOf(await withAgentNames(options));
  // sweep.json is written after the cells' folders and before any attempt, so a kill in between leaves only empty runs.
  for (const { folder } of grid.cells) await discardUnstartedRun(join(dir, folder));
  return { format_version: SWEEP_FORMAT_VERSION, max_cost: maxCost ?? null, ...grid };
}

async function resumedRecord(dir: string, options: SweepOptions): Promise<SweepRecord> {
  const { vary, maxCost, out } = options;
  if (out !== undefined) throw new UsageError("--out cannot go with --resume: a sweep goes on in its own folder.");
  const record = readSweepRecord(dir);
  const isSame = (factors: Factor[]): boolean => isDeepStrictEqual(gridOf(factors).factors, record.factors);
  if (vary.length > 0 && !isSame(vary) && !isSame(await withAgentNames(options)))
    throw new UsageError(`Cannot resume ${dir} with another --vary. Leave it out, or start a new sweep.`);
  return { ...record, max_cost: maxCost ?? record.max_cost };
}

/** An agent at a URL goes by the name on its card. One that does not answer fails when its cell starts. */
async function withAgentNames({ vary, env, signal }: SweepOptions): Promise<Factor[]> {
  const nameOf = async (agent: string): Promise<string | undefined> => {
    if (!agent || isAgentName(agent)) return agent || "ours";
    const { host, agentToken: token } = readGreenSettings(env);
    const { connect } = await import("../../core/a2a/client.js");
    const connection = await connect(agent, { host, token, signal }).catch(() => undefined);
    return oneLine(connection?.card.name ?? "", 40) || undefined;
  };
  return Promise.all(
    vary.map(async ({ flag, values }) => {
      const named = values.map(async (value) =>
        flag === "agent" ? { ...value, name: await nameOf(value.typed) } : value,
      );
      return { flag, values: await Promise.all(named) };
    }),
  );
}

function cellOptions(options: SweepOptions, dir: string, record: SweepRecord, cell: number): LaunchOptions {
  const { vary, label } = options;
  const { folder = "", levels = [] } = record.cells[cell] ?? {};
  const name = [label, cellName(record.factors, levels)].filter(Boolean).join(": ");
  return {
    ...omit(options, ["vary", "label", "out", "onStart", "onTally"]),
    ...Object.assign({}, ...vary.map(({ values }, factor) => values[levels[factor] ?? 0]?.options)),
    ...(options.resume === undefined ? { out: join(dir, folder), label: name } : { resume: join(dir, folder) }),
    maxCost: record.max_cost ?? undefined,
  };
}

/** Each call resolves once there have been `count` of them. */
function barrier(count: number, signal: AbortSignal): () => Promise<void> {
  const waiting: (() => void)[] = [];
  return () =>
    new Promise((pass, fail) => {
      signal.throwIfAborted();
      signal.addEventListener("abort", () => fail(signal.reason));
      if (waiting.push(pass) === count) for (const each of waiting) each();
    });
}

function withoutRepeats(onProgress: OnProgress): OnProgress {
  const saidAt = new Map<string, number>();
  return (progress) => {
    if (progress.type === "notice") {
      if (Date.now() - (saidAt.get(progress.text) ?? 0) < 30_000) return;
      saidAt.set(progress.text, Date.now());
    }
    onProgress(progress);
  };
}

function blamed(error: unknown, cell: string): unknown {
  if (!(error instanceof GaiaError)) return error;
  return new (error instanceof UsageError ? UsageError : GaiaError)(`With ${cell}: ${messageOf(error)}`);
}
