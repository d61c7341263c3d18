import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { followSpending, type Spending } from "../attempt/remote-budget.js";
import type { AttemptContext, WaitCause } from "../contract/attempt.js";
import { GaiaError, messageOf } from "../contract/errors.js";
import { Failure } from "../contract/failure.js";
import type { Attempt, Question, Solver } from "../contract/solver.js";
import { abortable, sleep } from "../process/waiting.js";
import { Outbox } from "./outbox.js";
import { listWorkers, slotsOf, type WorkerList } from "./presence.js";
import type { StatusUpdate } from "./protocol.js";
import { BEAT_MS } from "./redis.js";

/** Every sending is a new job, so a worker that was given up on cannot be heard any more. */
interface QueuedJob {
  id: string;
  stored: boolean;
  worker?: string;
  /** The worker's latest beat, and when it was first seen. */
  pulse?: { beat: number; at: number };
  /** Since when its worker's endpoint has been down. */
  downAt?: number | undefined;
}

interface Task {
  question: Question;
  context: AttemptContext;
  resolve(attempt: Attempt): void;
  reject(error: unknown): void;
  takeSpending(spending: Spending): void;
  job?: QueuedJob | undefined;
  /** Why its clock stands, and how to start it again. */
  pause?: { cause: WaitCause; end(): void } | undefined;
}

export interface DispatcherOptions {
  lease: number;
  onWorkers(list: WorkerList): void;
  onNotice(text: string): void;
}

const POLL_MS = 50;
/** A worker that is silent for this long may be dead, so its task must not time out before that is known. */
const SUSPECT_MS = 2500;
/** A task waits this long for its worker's endpoint before it moves to a worker whose endpoint is up. */
const MOVE_AFTER_MS = 5000;
const MAX_FILE_BYTES = 100e6;

const PAUSES = {
  queued: { kind: "rate_limit", reason: "It waits for a worker." },
  noWorker: { kind: "outage", reason: "No worker is on the queue." },
  noRedis: { kind: "outage", reason: "Redis cannot be reached." },
} as const;

/** The queue as a Solver. Tasks wait here, and Redis holds only as many as keep the present workers busy. */
export class Dispatcher {
  readonly #tasks = new Set<Task>();
  readonly #outbox: Outbox;
  readonly #pausing = setInterval(() => {
    for (const task of this.#tasks) this.#updatePause(task);
  }, POLL_MS);
  /** The workers whose endpoint was down at their last word. */
  readonly #downWorkers = new Set<string>();
  #hasWorkers = true;
  #room = 0;
  #closed = false;

  constructor(
    private readonly redis: Redis,
    private readonly options: DispatcherOptions,
  ) {
    this.#outbox = new Outbox(redis, options.lease);
    void this.#run();
  }

  readonly solver: Solver = async (question, context) => {
    if (question.files.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_FILE_BYTES)
      throw new GaiaError(`The task's files are over the queue's limit of ${MAX_FILE_BYTES / 1e6} MB.`);
    const takeSpending = followSpending(context, (call) => this.#outbox.grant(task.job?.id ?? "", call));
    const task: Task = { question, context, takeSpending, resolve() {}, reject() {} };
    const outcome = new Promise<Attempt>((resolve, reject) => Object.assign(task, { resolve, reject }));
    this.#tasks.add(task);
    this.#updatePause(task);
    return abortable(outcome, context.signal).finally(() => this.#end(task));
  };

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#pausing);
    for (const task of this.#tasks) task.reject(new GaiaError("The queue was closed."));
    await this.#outbox.close();
  }

  async #run(): Promise<void> {
    for (let beatAt = 0; !this.#closed; await sleep(POLL_MS)) {
      try {
        if (performance.now() >= beatAt) {
          beatAt = performance.now() + BEAT_MS;
          await this.#beat();
        }
        await this.#readUpdates();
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
    // A job also vanishes when it is done, and a worker when it leaves in good order, so their last updates come first.
    await this.#readUpdates();
    const hasSoundWorker = list.workers.some(({ id }) => !this.#downWorkers.has(id));
    for (const [index, { task, job }] of sent.entries()) {
      if (task.job !== job) continue;
      if (died[index]) this.#takeBack(task, "lost", `Worker ${job.worker} stopped answering.`);
      else if (!held[index]) this.#takeBack(task, "returned", "The job was lost from Redis.");
      else if (hasSoundWorker && performance.now() - (job.downAt ?? Infinity) > MOVE_AFTER_MS)
        this.#takeBack(task, "returned", `The endpoint of worker ${job.worker} is down.`);
    }
    this.#hasWorkers = list.workers.length > 0;
    // One spare job for each worker, so that none idles between two tasks.
    this.#room = slotsOf(list.workers) + list.workers.length;
    if (!this.#closed) this.options.onWorkers(list);
  }

  async #readUpdates(): Promise<void> {
    for await (const [id, update] of this.#outbox.updates()) {
      const task = [...this.#tasks].find(({ job }) => job?.id === id);
      if (task?.job) this.#take(update, task, task.job);
    }
  }

  #take(update: StatusUpdate, task: Task, job: QueuedJob): void {
    const { context } = task;
    if (update.type === "event") context.emit(update.event);
    else if (update.type === "spending") task.takeSpending(update.spending);
    else if (update.type === "returned") this.#takeBack(task, "returned", update.message);
    else if (update.type === "started") {
      Object.assign(job, { worker: update.worker, pulse: { beat: -1, at: performance.now() } });
      this.#updatePause(task);
      context.clock.restart();
    } else if (update.type === "wait") {
      const isDown = update.wait.cause?.kind === "outage";
      job.downAt = isDown ? (job.downAt ?? performance.now()) : undefined;
      this.#downWorkers[isDown ? "add" : "delete"](job.worker ?? "");
      context.clock.follow(update.wait);
    } else {
      const kind = update.type === "failed" && (update.trouble ?? (update.timeout && "timeout"));
      if (update.type === "answered") task.resolve(update.attempt);
      else task.reject(kind ? new Failure(kind, update.message) : new GaiaError(update.message));
      this.#end(task);
    }
  }

  #sendWaiting(): void {
    const tasks = [...this.#tasks];
    const free = this.#closed ? 0 : this.#room - tasks.filter(({ job }) => job).length;
    for (const task of tasks.filter(({ job }) => !job).slice(0, Math.max(free, 0))) {
      const job = { id: randomUUID(), stored: false };
      task.job = job;
      this.#outbox.send(job.id, task.question, task.context.budget).then(
        () => Object.assign(job, { stored: true }),
        (error: unknown) => {
          if (task.job === job) this.#recall(task);
          this.#refused(error);
        },
      );
    }
  }

  /** Work that had begun is the evaluator's to repeat. Any other job is simply sent again. */
  #takeBack(task: Task, kind: "lost" | "returned", why: string): void {
    this.options.onNotice(`${why} Unfinished tasks go back on the queue.`);
    if (task.job?.worker) {
      task.reject(new Failure(kind, why));
      this.#tasks.delete(task);
    }
    this.#recall(task);
  }

  #end(task: Task): void {
    this.#tasks.delete(task);
    task.pause?.end();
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

  /** A task's clock runs only while a worker is known to be at it. */
  #updatePause(task: Task): void {
    const isAtWork = performance.now() - (task.job?.pulse?.at ?? -Infinity) < SUSPECT_MS;
    const outage = this.redis.status !== "ready" ? PAUSES.noRedis : this.#hasWorkers ? undefined : PAUSES.noWorker;
    const cause = outage ?? (isAtWork ? undefined : PAUSES.queued);
    const earlier = task.pause;
    if (cause === earlier?.cause) return;
    task.pause = cause && { cause, end() {} };
    const over = new Promise<void>((end) => Object.assign(task.pause ?? {}, { end }));
    // Time on the queue is no part of an attempt, so it does not use up the attempt's limit on waiting.
    if (!task.job?.worker) task.context.clock.restart();
    if (cause) task.context.wait(cause, () => over).catch(task.reject);
    earlier?.end();
  }
}

/** False when the job's worker is gone. */
function takePulse(job: QueuedJob, { workers }: WorkerList): boolean {
  const worker = workers.find(({ id }) => id === job.worker);
  if (worker && worker.beat !== job.pulse?.beat) job.pulse = { beat: worker.beat, at: performance.now() };
  return job.worker === undefined || worker !== undefined;
}
