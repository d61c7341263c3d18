import { readdirSync, statSync } from "node:fs";
import { basename, join, posix, resolve } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { attempt } from "es-toolkit";
import { LRUCache } from "lru-cache";
import { GaiaError } from "../../core/contract/errors.js";
import { briefly } from "../../core/process/waiting.js";
import { type Activity, readActivity } from "../../green/analysis/activity.js";
import { RECORD_FILES } from "../../green/store/files.js";
import { isRunFolder, readRun } from "../../green/store/reader.js";
import { type AttemptRow, attemptKey, type StoredRun, type TaskRecord } from "../../green/store/records.js";
import { isSweepFolder, readSweepRecord } from "../../green/store/sweep.js";
import { type Analysis, analyse, type Digest, readDigest } from "../analysis.js";
import type { ListedRun, ListPage, SweepData } from "../data.js";
import { stateOf, sweepData } from "../page-data.js";

/** Deep enough for a sweep's runs inside a folder of runs. */
const MAX_DEPTH = 3;
/** More traces than this take seconds to read. No page waits for them, and the browser gets to draw first. */
const MANY_TRACES = 100;
const DRAWING_MS = 700;

/** By name. A text says why the run cannot be read. */
type Found = Map<string, Analysis | string>;

/** The runs under one folder. Each is read again only when it has changed, and each finished trace only once. */
export class Catalog {
  readonly #runs = new LRUCache<string, { stamp: string; run: StoredRun }>({ max: 200 });
  readonly #digests = new LRUCache<string, Digest>({ max: 100_000 });
  readonly #activities = new LRUCache<string, Activity>({ max: 5_000 });
  readonly #unread = new Map<string, () => Digest>();
  #reading: Promise<void> | undefined;

  constructor(readonly root: string) {}

  get isOneRun(): boolean {
    return isRunFolder(this.root);
  }

  /** Run folders by name. A request can reach no folder but these. */
  folders(): Map<string, string> {
    const root = resolve(this.root);
    return new Map(this.isOneRun ? [[basename(root), root]] : runsUnder(root, "", MAX_DEPTH));
  }

  /** Without `withTraces`, finished traces are left unread. With it, they are read in the background. */
  analyse(dir: string, position: number, withTraces: boolean): Analysis {
    const run = this.#read(dir);
    const activityOf = (path: string): Activity => {
      // A new run in the same folder may get the same inodes.
      const key = `${run.environment.started_at} ${path}`;
      const activity = readActivity(path, this.#activities.get(key));
      this.#activities.set(key, activity);
      return activity;
    };
    return analyse(run, position, (...ended) => this.#digest(...ended, withTraces), activityOf);
  }

  close(): void {
    this.#unread.clear();
  }

  #read(dir: string): StoredRun {
    const stats = RECORD_FILES.map((name) => statSync(join(dir, name), { throwIfNoEntry: false }));
    const stamp = stats.map((file) => `${file?.ino} ${file?.size} ${file?.ctimeMs}`).join();
    const known = this.#runs.get(dir);
    if (known?.stamp === stamp) return known.run;
    const run = readRun(dir);
    this.#runs.set(dir, { stamp, run });
    return run;
  }

  #digest(run: StoredRun, task: TaskRecord, row: AttemptRow, isWanted: boolean): Digest | undefined {
    const key = `${run.dir} ${run.environment.started_at} ${row.started_at} ${row.elapsed_time} ${attemptKey(row)}`;
    const known = this.#digests.get(key);
    if (!known && isWanted) {
      this.#unread.set(key, () => readDigest(run, task, row));
      this.#reading ??= this.#readUnread();
    }
    return known;
  }

  /** One trace a turn of the event loop, so that requests are answered meanwhile. */
  async #readUnread(): Promise<void> {
    await nextTurn();
    if (this.#unread.size > MANY_TRACES) await sleep(DRAWING_MS);
    for (const [key, read] of this.#unread) {
      this.#digests.set(key, read());
      this.#unread.delete(key);
      await nextTurn();
    }
    this.#reading = undefined;
  }

  /** Waits until every trace that was asked for has been read, but no longer than this. Tells whether it waited. */
  async settle(milliseconds: number): Promise<boolean> {
    if (!this.#reading || this.#unread.size > MANY_TRACES) return false;
    await briefly(this.#reading, milliseconds);
    return true;
  }
}

function runsUnder(dir: string, prefix: string, depth: number): [name: string, dir: string][] {
  // A folder that cannot be read holds no run to show.
  const [, entries] = attempt(() => readdirSync(dir, { withFileTypes: true }));
  return (entries ?? []).flatMap((entry) => {
    const [name, path] = [prefix + entry.name, join(dir, entry.name)];
    if (entry.isFile() || entry.name.startsWith(".") || entry.name === "node_modules") return [];
    if (isRunFolder(path)) return [[name, path]];
    return entry.isDirectory() && depth > 1 ? runsUnder(path, `${name}/`, depth - 1) : [];
  });
}

export function listPage(catalog: Catalog): ListPage {
  const { root } = catalog;
  const found: Found = new Map(
    [...catalog.folders()].map(([name, dir]) => [name, orMessage(() => catalog.analyse(dir, 0, false))]),
  );
  const folders = [...new Set([...found.keys()].map(posix.dirname))].filter((name) =>
    isSweepFolder(resolve(root, name)),
  );
  const startOf = (run: Analysis | string | undefined): string =>
    typeof run === "object" ? run.run.environment.started_at : "";
  // A sweep's cells start together, so they stand in the order of their folders.
  const cells = [...found].filter(([name]) => folders.includes(posix.dirname(name)));
  const sweepStarts = new Map(cells.map(([name, run]) => [posix.dirname(name), startOf(run)]));
  const keyOf = (name: string): string => `${sweepStarts.get(posix.dirname(name)) ?? startOf(found.get(name))} ${name}`;
  const runs = [...found]
    .sort(([a], [b]) => (keyOf(a) < keyOf(b) ? 1 : -1))
    .map(([name, run]) => ({ name, run: listed(run) }));
  const sweeps = folders.flatMap<SweepData | string>((name) =>
    orMessage(() => sweepIn(name, resolve(root, name), found)),
  );
  return { kind: "list", root, isSweep: isSweepFolder(root), runs, sweeps };
}

function listed(analysis: Analysis | string): ListedRun | string {
  if (typeof analysis === "string") return analysis;
  const { label, started_at: startedAt, agent } = analysis.run.environment;
  const { result } = analysis;
  const name = result.model ?? agent.card?.name ?? "not recorded";
  return { label, startedAt, result, state: stateOf([analysis]), agent: name };
}

/** One that lacks a cell is shown only as its runs. */
function sweepIn(name: string, dir: string, found: Found): SweepData[] {
  const record = readSweepRecord(dir);
  const runs = record.cells.map(({ folder }) => posix.join(name, folder));
  const cells = runs.map((run) => found.get(run)).filter((analysis) => typeof analysis === "object");
  return cells.length < runs.length ? [] : [{ ...sweepData({ ...record, dir, runs: [] }, cells, false), runs }];
}

function orMessage<T>(read: () => T): T | string {
  try {
    return read();
  } catch (error) {
    if (error instanceof GaiaError) return error.message;
    throw error;
  }
}
