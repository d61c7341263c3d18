import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  existsSync,
  fdatasyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { GaiaError } from "../../core/contract/errors.js";
import type { Emit, TraceEvent } from "../../core/contract/trace.js";
import { shellWord } from "../../core/text/terminal-text.js";
import {
  DERIVED_FILES,
  dropTornLine,
  lineOf,
  RECORD_FILES,
  RUN_ENTRIES,
  writeFailure,
  writeJson,
  writeWhole,
} from "./files.js";
import { LOCK_PREFIX, lockFolder } from "./lock.js";
import { isRunFolder, readRun } from "./reader.js";
import {
  type AttemptId,
  type AttemptRow,
  assembleRun,
  attemptKey,
  type RunEnvironment,
  type StoredRun,
  type TaskRecord,
  type UnscoredAttempt,
  unscoredSchema,
} from "./records.js";
import { TraceFile, tracePath } from "./traces.js";

const RUN_FILES = [...RECORD_FILES, ...DERIVED_FILES];
const IGNORE_COMMENT = "# A run holds gated questions and answers.";
const FLUSH_MS = 1_000;

/** A path for a new run. Names sort by time, and hold no colon, which Windows and `docker -v` refuse. */
export function newRunFolder(runsDir: string): string {
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  return join(runsDir, `${time}Z-${randomBytes(3).toString("hex")}`);
}

export async function createRun(dir: string, environment: RunEnvironment, tasks: TaskRecord[]): Promise<RunWriter> {
  return underLock(dir, () => {
    refuseUsedFolder(dir);
    // In a folder that also holds the user's own files, only the run's files are hidden from git.
    const isShared = readdirSync(dir).some((name) => !name.startsWith(LOCK_PREFIX) && name !== "run.log");
    const own = [...RUN_ENTRIES, `${LOCK_PREFIX}*`].map((name) => `/${name}`);
    const ignored = isShared ? ["", IGNORE_COMMENT, ...own] : [IGNORE_COMMENT, "*"];
    appendFileSync(join(dir, ".gitignore"), `${ignored.join("\n")}\n`);
    writeWhole(join(dir, "tasks.jsonl"), tasks.map(lineOf).join(""));
    try {
      writeJson(join(dir, "environment.json"), environment);
    } catch (error) {
      rmSync(join(dir, "tasks.jsonl"));
      throw error;
    }
    return assembleRun({ dir: resolve(dir), environment, tasks }, []);
  });
}

export async function reopenRun(dir: string): Promise<RunWriter> {
  // What is not a run gets the reader's explanation, and no lock file.
  if (!isRunFolder(dir)) readRun(dir);
  return underLock(dir, () => {
    const run = readRun(dir);
    for (const name of ["matrix.jsonl", "unscored.jsonl", "probes.jsonl"]) dropTornLine(join(dir, name));
    return run;
  });
}

async function underLock(dir: string, open: () => StoredRun): Promise<RunWriter> {
  let unlock: (() => void) | undefined;
  try {
    mkdirSync(dir, { recursive: true });
    unlock = await lockFolder(dir);
    return new RunWriter(open(), unlock);
  } catch (error) {
    unlock?.();
    throw writeFailure(dir, error);
  }
}

/** Throws what `createRun` would, so that a caller can refuse before slow set-up work. */
export function refuseUsedFolder(dir: string): void {
  if (isRunFolder(dir)) throw takenFolder(dir, "run");
  const taken = RUN_FILES.find((name) => existsSync(join(dir, name)));
  if (taken) throw new GaiaError(`${dir} holds a ${taken} that a run would overwrite. Choose another --out.`);
}

export function takenFolder(dir: string, what: "run" | "sweep"): GaiaError {
  const remedy = `Continue it with --resume ${shellWord(dir)}, or choose another --out.`;
  return new GaiaError(`${dir} already holds a ${what}. ${remedy}`);
}

/** Clears what a run wrote before its first attempt, so that its folder can be used again. Any other folder is left alone. */
export async function discardUnstartedRun(dir: string): Promise<void> {
  const textOf = (name: string): string => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), "utf8") : "");
  if (!textOf(".gitignore").startsWith(IGNORE_COMMENT)) return;
  const unlock = await lockFolder(dir);
  try {
    if (textOf("matrix.jsonl") || textOf("unscored.jsonl") || existsSync(join(dir, "traces"))) return;
    for (const name of [...RUN_FILES, "run.log", ".gitignore"]) rmSync(join(dir, name), { force: true });
  } finally {
    unlock();
  }
}

/** Adds to a run's folder, which is locked until `release`. */
export class RunWriter {
  /** An absolute path. */
  readonly dir: string;
  /** Whoever changes it must call `saveEnvironment`. */
  readonly environment: RunEnvironment;
  readonly #written: AttemptRow[] = [];
  /** By attempt, the number of its rows. */
  readonly #tries = new Map<string, number>();
  readonly #openTraces = new Map<string, TraceFile>();
  #matrix: number | undefined;
  #flushedAt = 0;
  #hasChanged = false;

  constructor(
    private readonly opened: StoredRun,
    private readonly unlock: () => void,
  ) {
    this.dir = opened.dir;
    this.environment = opened.environment;
    for (const row of [...opened.superseded, ...opened.rows]) this.#keep(row);
    this.#matrix = openSync(join(this.dir, "matrix.jsonl"), "a");
  }

  current(): StoredRun {
    return assembleRun(this.opened, this.#written);
  }

  /** Stores an attempt's events as they come. The trace of an attempt that never gets a row is kept too, or is added to. */
  openTrace(attempt: AttemptId, goesOn = false): Emit {
    const key = attemptKey(attempt);
    this.#closeTrace(key);
    const file = new TraceFile(this.dir, tracePath(this.dir, attempt, this.#tries.get(key) ?? 0), goesOn);
    this.#openTraces.set(key, file);
    return (event) => file.append(event);
  }

  /**
   * Outlives `kill -9` once it returns. A full disk throws a GaiaError and leaves the run resumable.
   * `trace` is stored unless the attempt has an open one. It gives a short trace back, which then need not be read.
   */
  record(row: AttemptRow, trace: readonly TraceEvent[] = []): TraceEvent[] | undefined {
    const [matrix, key] = [this.#matrix, attemptKey(row)];
    if (matrix === undefined) throw new Error(`The run in ${this.dir} is closed.`);
    return this.#change(() => {
      if (!this.#openTraces.has(key)) trace.forEach(this.openTrace(row));
      const file = this.#closeTrace(key);
      if (file?.failure) throw file.failure;
      this.#appendRow(matrix, row);
      this.#keep(row);
      return file?.events;
    });
  }

  recordUnscored(attempt: UnscoredAttempt): void {
    const kept = unscoredSchema.parse(attempt);
    this.#change(() => appendFileSync(join(this.dir, "unscored.jsonl"), lineOf(kept)));
    this.opened.unscored.push(kept);
  }

  recordProbe(row: AttemptRow): void {
    this.#closeTrace(attemptKey(row));
    this.#change(() => appendFileSync(join(this.dir, "probes.jsonl"), lineOf(row)));
    this.opened.probes = [...this.opened.probes, row];
  }

  saveEnvironment(): void {
    writeJson(join(this.dir, "environment.json"), this.environment);
  }

  /** Unlocks the folder. It may be called twice. */
  async release(): Promise<void> {
    if (this.#matrix === undefined) return;
    for (const key of this.#openTraces.keys()) this.#closeTrace(key);
    closeSync(this.#matrix);
    this.#matrix = undefined;
    this.unlock();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.release();
  }

  #change<T>(write: () => T): T {
    try {
      // If this process were killed, the result of an earlier launch would pass for the run's own.
      if (!this.#hasChanged) for (const name of DERIVED_FILES) rmSync(join(this.dir, name), { force: true });
      this.#hasChanged = true;
      return write();
    } catch (error) {
      throw writeFailure(this.dir, error, ` Finished attempts are kept: continue with --resume ${shellWord(this.dir)}`);
    }
  }

  #closeTrace(key: string): TraceFile | undefined {
    const file = this.#openTraces.get(key);
    this.#openTraces.delete(key);
    file?.close();
    return file;
  }

  #keep(row: AttemptRow): void {
    this.#written.push(row);
    this.#tries.set(attemptKey(row), (this.#tries.get(attemptKey(row)) ?? 0) + 1);
  }

  #appendRow(matrix: number, row: AttemptRow): void {
    try {
      appendFileSync(matrix, lineOf(row));
      // Only a power cut needs the flush, and a burst of rows would spend most of its time on it.
      if (Date.now() - this.#flushedAt < FLUSH_MS) return;
      fdatasyncSync(matrix);
      this.#flushedAt = Date.now();
    } catch (error) {
      // Half a line would spoil the next row that does fit.
      ftruncateSync(matrix, readFileSync(join(this.dir, "matrix.jsonl")).lastIndexOf("\n") + 1);
      throw error;
    }
  }
}
