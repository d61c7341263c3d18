import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { DeadlineError, GaiaError, messageOf, OutageError, SpoiledError } from "../contract/errors.js";
import type { Attempt, Question, SolveOptions, Solver, Wait } from "../contract/solver.js";
import { abortable, sleep } from "../process/waiting.js";
import type { News } from "./messages.js";
import { Outbox } from "./outbox.js";
import { listWorkers, slotsOf, type WorkerList } from "./presence.js";
import { BEAT_MS } from "./redis.js";

/** Every sending is a new job, so a worker that was given up on cannot be heard any more. */
interface Job {
  id: string;
  stored: boolean;
  worker?: string;
  /** The worker's latest beat, and when it was first seen. */
  pulse?: { beat: number; at: number };
  wait?: Wait;
  /** Since when its worker's endpoint has been down. */
  downAt?: number | undefined;
}

interface Task extends SolveOptions {
  question: Question;
  resolve(attempt: Attempt): void;
  reject(error: unknown): void;
  job?: Job | undefined;
  /** The evaluator's clock has been started. */
  timed: boolean;
  deaths: number;
  /** What the evaluator was last told to be wrong with the whole queue. */
  outage?: string | undefined;
}

export interface DispatcherOptions {
  lease: number;
  onWorkers(list: WorkerList): void;
  onNotice(text: string): void;
}

const NO_WAIT: Wait = { seconds: 0, cause: null };
const POLL_MS = 50;
/** A task that takes this many workers with it is likely the cause. */
const MAX_DEATHS = 3;
/** A worker that is silent for this long may be dead, so its task must not time out before that is known. */
const SUSPECT_MS = 2500;
/** A task waits this long for its worker's endpoint before it moves to a worker whose endpoint is up. */
const MOVE_AFTER_MS = 5000;
const MAX_FILE_BYTES = 100e6;

/** The queue as a Solver. Tasks wait here, and Redis holds only as many as keep the present workers busy. */
export class Dispatcher {
  readonly #tasks = new Set<Task>();
  readonly #outbox: Outbox;
  readonly #holding = setInterval(() => {
    this.#holdClocks();
    this.#tellOutage();
  }, POLL_MS);
  /** The workers whose endpoint was down at their last word. */
  readonly #downWorkers = new Set<string>();
  #hasWorkers = true;
  #room = 0;
  #closed = false;

  readonly solver: Solver = Object.assign(
    (question: Question, options: SolveOptions) => this.#solve(question, options),
    { defersClock: true },
  );

  constructor(
    private readonly redis: Redis,
    private readonly options: DispatcherOptions,
  ) {
    this.#outbox = new Outbox(redis, options.lease);
    void this.#run();
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#holding);
    for (const task of this.#tasks) task.reject(new GaiaError("The queue was closed."));
    await this.#outbox.close();
  }

  async #solve(question: Question, options: SolveOptions): Promise<Attempt> {
    if (question.files.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_FILE_BYTES) {
      throw new GaiaError(`The task's files are over the queue's limit of ${MAX_FILE_BYTES / 1e6} MB.`);
    }
    const task: Task = { ...options, question, timed: false, deaths: 0, resolve() {}, reject() {} };
    const outcome = new Promise<Attempt>((resolve, reject) => Object.assign(task, { resolve, reject }));
    this.#tasks.add(task);
    try {
      return await abortable(outcome, options.signal);
    } finally {
      this.#end(task);
    }
  }

  async #run(): Promise<void> {
    for (let beatAt = 0; !this.#closed; await sleep(POLL_MS)) {
      try {
        if (performance.now() >= beatAt) {
          beatAt = performance.now() + BEAT_MS;
          await this.#beat();
        }
        await this.#readNews();
        this.#sendWaiting();
      } catch (error) {
        this.#refused(error);
      }
    }
  }

  async #beat(): Promise<void> {
    await this.#outbox.beat();
    const sent = [...this.#tasks].flatMap((task) => (task.job?.stored ? [{ task, job: task.job }] : []));
    const held = await Promise.all(sent.map(({ job }) => this.#outbox.holds(job.id)));
    const list = await listWorkers(this.redis);
    const died = sent.map(({ job }) => !takePulse(job, list));
    // A job also vanishes when it is done, and a worker when it leaves in good order, so their last news comes first.
    await this.#readNews();
    for (const [index, { task, job }] of sent.entries()) {
      if (task.job !== job) continue;
      if (died[index]) this.#workerDied(task, `Worker ${job.worker} stopped answering.`);
      else if (!held[index]) this.#sendAgain(task, "The job was lost from Redis.");
      else if (
        performance.now() - (job.downAt ?? Infinity) > MOVE_AFTER_MS &&
        list.workers.some(({ id }) => !this.#downWorkers.has(id))
      )
        this.#sendAgain(task, `The endpoint of worker ${job.worker} is down.`);
    }
    this.#hasWorkers = list.workers.length > 0;
    // One spare job for each worker, so that none idles between two tasks.
    this.#room = slotsOf(list.workers) + list.workers.length;
    if (!this.#closed) this.options.onWorkers(list);
  }

  async #readNews(): Promise<void> {
    for await (const [id, news] of this.#outbox.news()) {
      const task = [...this.#tasks].find(({ job }) => job?.id === id);
      if (task) this.#hear(task, news);
    }
  }

  #hear(task: Task, news: News): void {
    if (news.type === "event") task.emit(news.event);
    else if (news.type === "answered") task.resolve(news.attempt);
    else if (news.type === "failed") task.reject(errorOf(news));
    else if (news.type === "wait") this.#hearWait(task, news.wait);
    else if (news.type === "returned") this.#sendAgain(task, news.message);
    else if (task.job) {
      task.job.worker = news.worker;
      task.job.pulse = { beat: -1, at: performance.now() };
      task.timed = true;
      task.onStart?.();
    }
    if (news.type === "answered" || news.type === "failed") this.#end(task);
  }

  #hearWait({ job, onWait }: Task, wait: Wait): void {
    if (!job?.worker) return;
    const isDown = wait.cause?.kind === "outage";
    job.wait = wait;
    job.downAt = isDown ? (job.downAt ?? performance.now()) : undefined;
    this.#downWorkers[isDown ? "add" : "delete"](job.worker);
    onWait?.(wait);
  }

  #sendWaiting(): void {
    const tasks = [...this.#tasks];
    const free = this.#closed ? 0 : this.#room - tasks.filter(({ job }) => job).length;
    for (const task of tasks.filter(({ job }) => !job).slice(0, Math.max(free, 0))) {
      const job = { id: randomUUID(), stored: false };
      task.job = job;
      this.#outbox.send(job.id, task.question).then(
        () => Object.assign(job, { stored: true }),
        (error: unknown) => {
          if (task.job === job) this.#recall(task);
          this.#refused(error);
        },
      );
    }
  }

  #workerDied(task: Task, why: string): void {
    if (++task.deaths < MAX_DEATHS) this.#sendAgain(task, why);
    else {
      task.reject(new GaiaError(`${MAX_DEATHS} workers died while on this task.`));
      this.#end(task);
    }
  }

  #sendAgain(task: Task, why: string): void {
    if (task.job?.worker) task.onRepeat?.(why);
    if (task.job?.wait) task.onWait?.(NO_WAIT);
    this.#recall(task);
    // At once, since the clock has just lost its credit for waiting.
    this.#restartClock(task);
    task.emit({ type: "note", kind: "retry", text: `${why} The task starts over.` });
    this.options.onNotice(`${why} Unfinished tasks go back on the queue.`);
  }

  #end(task: Task): void {
    this.#tasks.delete(task);
    this.#recall(task);
  }

  #recall(task: Task): void {
    if (task.job) this.#outbox.drop(task.job.id);
    task.job = undefined;
  }

  /** Nothing more is sent until a beat succeeds. */
  #refused(error: unknown): void {
    this.#room = 0;
    if (!this.#closed) this.options.onNotice(`Redis refused a command, which is tried again: ${messageOf(error)}`);
  }

  /** A started clock cannot be stopped, so it is set back while its task waits for another worker, or for Redis. */
  #holdClocks(): void {
    const since = performance.now() - SUSPECT_MS;
    for (const task of this.#tasks) if ((task.job?.pulse?.at ?? -Infinity) < since) this.#restartClock(task);
  }

  #restartClock({ timed, job, outage, onStart, onWait }: Task): void {
    if (!timed) return;
    onStart?.();
    // A worker says only once that it waits for its endpoint.
    if (job?.wait?.cause && !outage) onWait?.(job.wait);
  }

  #tellOutage(): void {
    const noWorker = this.#hasWorkers ? undefined : "No worker is on the queue.";
    const reason = this.redis.status === "ready" ? noWorker : "Redis cannot be reached.";
    for (const task of this.#tasks) {
      if (task.outage === reason) continue;
      task.outage = reason;
      const wait = task.job?.wait ?? NO_WAIT;
      task.onWait?.(reason ? { ...wait, cause: { kind: "outage", reason } } : wait);
    }
  }
}

function errorOf({ message, timeout, trouble }: Extract<News, { type: "failed" }>): GaiaError {
  if (trouble) return trouble === "outage" ? new OutageError(message) : new SpoiledError(message);
  return timeout ? new DeadlineError(message) : new GaiaError(message);
}

/** False when the job's worker is gone. */
function takePulse(job: Job, { workers }: WorkerList): boolean {
  const worker = workers.find(({ id }) => id === job.worker);
  if (worker && worker.beat !== job.pulse?.beat) job.pulse = { beat: worker.beat, at: performance.now() };
  return job.worker === undefined || worker !== undefined;
}
