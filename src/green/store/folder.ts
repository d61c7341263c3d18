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
  truncateSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { GaiaError } from "../../core/contract/errors.js";
import type { Emit, TraceEvent } from "../../core/contract/trace.js";
import { dropTornLine, writeFailure, writeWhole } from "./files.js";
import { LOCK_PREFIX, lockFolder } from "./lock.js";
import { isRunFolder, readRun, readRunFiles } from "./reader.js";
import {
  type AttemptId,
  type AttemptRow,
  assembleRun,
  attemptKey,
  latestSetup,
  type RunEnvironment,
  type StoredRun,
  type TaskRecord,
  type UnscoredAttempt,
  type Upgrade,
  unscoredSchema,
} from "./records.js";
import { TraceFile } from "./trace-file.js";
import { tracePath } from "./traces.js";

export interface RunWriter {
  /** An absolute path. */
  readonly dir: string;
  current(): StoredRun;
  /** Stores an attempt's events as they come. The trace of an attempt that never gets a row is kept too, or is added to. */
  openTrace(attempt: AttemptId, goesOn?: boolean): Emit;
  /**
   * Outlives `kill -9` once it returns. A full disk throws a GaiaError and leaves the run resumable.
   * `trace` is stored unless the attempt has an open one.
   */
  record(row: AttemptRow, trace?: readonly TraceEvent[]): void;
  recordUnscored(attempt: UnscoredAttempt): void;
  recordProbe(row: AttemptRow): void;
  recordUpgrade(upgrade: Upgrade): void;
  /** Corrects the record of the agent that makes the run's latest attempts. */
  recordAgent(agent: RunEnvironment["agent"]): void;
  /** Unlocks the folder. It may be called twice. */
  release(): Promise<void>;
}

const DERIVED_FILES = ["summary.json", "matrix.csv", "report.html"];
const RUN_FILES = [
  "environment.json",
  "tasks.jsonl",
  "matrix.jsonl",
  "unscored.jsonl",
  "probes.jsonl",
  ...DERIVED_FILES,
];
const IGNORE_COMMENT = "# A run holds gated questions and answers.";
const FLUSH_MS = 1_000;

/** A path for a new run. Names sort by time, and hold no colon, which Windows and `docker -v` refuse. */
export function newRunFolder(runsDir: string): string {
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  return join(runsDir, `${time}Z-${randomBytes(3).toString("hex")}`);
}

export async function createRun(dir: string, environment: RunEnvironment, tasks: TaskRecord[]): Promise<RunWriter> {
  try {
    mkdirSync(dir, { recursive: true });
  } catch (error) {
    throw writeFailure(dir, error);
  }
  return underLock(dir, (unlock) => {
    refuseUsedFolder(dir);
    ignoreInGit(dir);
    writeHead(dir, environment, tasks);
    return new FolderWriter(assembleRun({ dir: resolve(dir), environment, tasks, unscored: [] }, []), 0, unlock);
  });
}

export async function reopenRun(dir: string): Promise<RunWriter> {
  // What is not a run gets the reader's explanation, and no lock file.
  if (!isRunFolder(dir)) readRun(dir);
  return underLock(dir, (unlock) => {
    const { run, soundBytes, unterminated } = readRunFiles(dir);
    const matrix = join(dir, "matrix.jsonl");
    if (existsSync(matrix)) truncateSync(matrix, soundBytes);
    if (unterminated) appendFileSync(matrix, "\n");
    for (const name of ["unscored.jsonl", "probes.jsonl"]) dropTornLine(join(dir, name));
    return new FolderWriter(run, soundBytes + Number(unterminated), unlock);
  });
}

async function underLock(dir: string, open: (unlock: () => void) => RunWriter): Promise<RunWriter> {
  let unlock: (() => void) | undefined;
  try {
    unlock = await lockFolder(dir);
    return open(unlock);
  } catch (error) {
    unlock?.();
    throw writeFailure(dir, error);
  }
}

/** Throws what `createRun` would, so that a caller can refuse before slow set-up work. */
export function refuseUsedFolder(dir: string): void {
  if (isRunFolder(dir)) {
    throw new GaiaError(`${dir} already holds a run. Continue it with --resume ${dir}, or choose another --out.`);
  }
  const taken = RUN_FILES.find((name) => existsSync(join(dir, name)));
  if (taken) throw new GaiaError(`${dir} holds a ${taken} that a run would overwrite. Choose another --out.`);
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

/** In a folder that also holds the user's own files, only the run's files are hidden from git. */
function ignoreInGit(dir: string): void {
  const shared = readdirSync(dir).some((name) => !name.startsWith(LOCK_PREFIX) && name !== "run.log");
  const patterns = shared
    ? [...RUN_FILES, "run.log", "diagnoses.jsonl", "traces/", "images/", `${LOCK_PREFIX}*`].map((name) => `/${name}`)
    : ["*"];
  const lines = [...(shared ? [""] : []), IGNORE_COMMENT, ...patterns];
  appendFileSync(join(dir, ".gitignore"), `${lines.join("\n")}\n`);
}

function writeHead(dir: string, environment: RunEnvironment, tasks: TaskRecord[]): void {
  const lines = tasks.map((task) => `${JSON.stringify(task)}\n`);
  writeWhole(join(dir, "tasks.jsonl"), lines);
  try {
    writeEnvironment(dir, environment);
  } catch (error) {
    rmSync(join(dir, "tasks.jsonl"));
    throw error;
  }
}

function writeEnvironment(dir: string, environment: RunEnvironment): void {
  writeWhole(join(dir, "environment.json"), `${JSON.stringify(environment, null, 2)}\n`);
}

class FolderWriter implements RunWriter {
  readonly dir: string;
  private readonly written: AttemptRow[];
  private readonly tries = new Map<string, number>();
  private readonly openTraces = new Map<string, TraceFile>();
  private matrix: number | undefined;
  private flushedAt = 0;
  private hasChanged = false;

  constructor(
    private readonly opened: StoredRun,
    private size: number,
    private readonly unlock: () => void,
  ) {
    this.dir = opened.dir;
    // `current` parts them again.
    opened.unscored?.push(...(opened.unscoredProbes ?? []));
    this.written = [...opened.superseded, ...opened.rows];
    for (const row of this.written) this.count(row);
    this.matrix = openSync(join(this.dir, "matrix.jsonl"), "a");
  }

  current(): StoredRun {
    return assembleRun(this.opened, this.written);
  }

  openTrace(attempt: AttemptId, goesOn = false): Emit {
    const key = attemptKey(attempt);
    this.closeTrace(key);
    const file = new TraceFile(this.dir, tracePath(this.dir, attempt, this.tries.get(key) ?? 0), goesOn);
    this.openTraces.set(key, file);
    return (event) => file.append(event);
  }

  record(row: AttemptRow, trace: readonly TraceEvent[] = []): void {
    if (this.matrix === undefined) throw new Error(`The run in ${this.dir} is closed.`);
    try {
      this.dropDerivedFiles();
      if (!this.openTraces.has(attemptKey(row))) trace.forEach(this.openTrace(row));
      const failure = this.closeTrace(attemptKey(row));
      if (failure) throw failure;
      this.append(this.matrix, Buffer.from(`${JSON.stringify(row)}\n`));
    } catch (error) {
      throw this.failure(error);
    }
    this.written.push(row);
    this.count(row);
  }

  recordUnscored(attempt: UnscoredAttempt): void {
    const kept = unscoredSchema.parse(attempt);
    this.appendLine("unscored.jsonl", kept);
    this.opened.unscored?.push(kept);
  }

  recordProbe(row: AttemptRow): void {
    this.closeTrace(attemptKey(row));
    this.appendLine("probes.jsonl", row);
    this.opened.probes = [...(this.opened.probes ?? []), row];
  }

  recordAgent(agent: RunEnvironment["agent"]): void {
    latestSetup(this.opened.environment).agent = agent;
    writeEnvironment(this.dir, this.opened.environment);
  }

  recordUpgrade(upgrade: Upgrade): void {
    const { environment } = this.opened;
    environment.upgrades = [...(environment.upgrades ?? []), upgrade];
    writeEnvironment(this.dir, environment);
  }

  async release(): Promise<void> {
    if (this.matrix === undefined) return;
    for (const key of this.openTraces.keys()) this.closeTrace(key);
    closeSync(this.matrix);
    this.matrix = undefined;
    this.unlock();
  }

  private appendLine(name: string, value: object): void {
    try {
      this.dropDerivedFiles();
      appendFileSync(join(this.dir, name), `${JSON.stringify(value)}\n`);
    } catch (error) {
      throw this.failure(error);
    }
  }

  /** If this process were killed, the result of an earlier session would pass for the run's own. */
  private dropDerivedFiles(): void {
    if (this.hasChanged) return;
    for (const name of DERIVED_FILES) rmSync(join(this.dir, name), { force: true });
    this.hasChanged = true;
  }

  private failure(error: unknown): unknown {
    return writeFailure(this.dir, error, ` Finished attempts are kept: continue with --resume ${this.dir}`);
  }

  private closeTrace(key: string): unknown {
    const file = this.openTraces.get(key);
    this.openTraces.delete(key);
    return file?.close();
  }

  private count(row: AttemptRow): void {
    this.tries.set(attemptKey(row), (this.tries.get(attemptKey(row)) ?? 0) + 1);
  }

  private append(matrix: number, line: Buffer): void {
    try {
      appendFileSync(matrix, line);
      // Only a power cut needs the flush, and a burst of rows would spend most of its time on it.
      if (Date.now() - this.flushedAt >= FLUSH_MS) {
        fdatasyncSync(matrix);
        this.flushedAt = Date.now();
      }
    } catch (error) {
      // Half a line would spoil the next row that does fit.
      ftruncateSync(matrix, this.size);
      throw error;
    }
    this.size += line.length;
  }
}
