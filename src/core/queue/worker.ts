import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { z } from "zod";
import { AGENT_GRACE_SECONDS, withAttempt } from "../attempt/context.js";
import { RemoteBudget, type Spending } from "../attempt/remote-budget.js";
import type { Wait } from "../contract/attempt.js";
import { GaiaError, messageOf } from "../contract/errors.js";
import { reportedKindOf, stopsRun } from "../contract/failure.js";
import type { AgentProfile } from "../contract/profile.js";
import type { Solver } from "../contract/solver.js";
import { type Emit, stamped } from "../contract/trace.js";
import type { Log } from "../log.js";
import { briefly, Scope } from "../process/waiting.js";
import type { Redact } from "../settings/secrets.js";
import { announce, withdraw } from "./presence.js";
import { describeAgent } from "./profile.js";
import { envelopeSchema, jobSchema, keys, PREFIX, QUEUE_FORMAT, QUEUE_NAME, type StatusUpdate } from "./protocol.js";
import { BEAT_MS } from "./redis.js";

export interface WorkerOptions {
  solver: Solver;
  profile: AgentProfile;
  concurrency: number;
  lease: number;
  log: Log;
  redact: Redact;
}

interface Ticket {
  id: string;
  launcher: string;
}

/** An endpoint that only fails or hangs would turn every task that this worker takes into an error. */
const MAX_MUTE_TASKS = 3;
/** For updates that a dead launcher never reads. */
const UPDATE_SECONDS = 300;
const GRANT_POLL_MS = 50;

/** Takes jobs until it is closed or cannot work. Either way, it hands its unfinished tasks back. */
export class QueueWorker {
  readonly id = `${hostname()}-${randomBytes(3).toString("hex")}`;
  readonly #life = new Scope();
  /** Aborts, with the cause, when this worker takes no more jobs. */
  readonly leaving = this.#life.signal;
  readonly #running = new Map<Ticket, Scope>();
  readonly #worker: Worker;
  readonly #beats = setInterval(() => this.#beat(), BEAT_MS);
  #beatCount = 0;
  #muteTasks = 0;

  constructor(
    private readonly redis: Redis,
    private readonly options: WorkerOptions,
  ) {
    const { concurrency, lease, log } = options;
    const lockDuration = Math.round(lease * 1000);
    // The launcher sends a dead worker's task again as a new job, so BullMQ only has to clear the old one away.
    const stalling = { lockDuration, stalledInterval: lockDuration, maxStalledCount: 0 };
    this.#beat();
    this.#worker = new Worker(QUEUE_NAME, (job) => this.#take(job.id ?? "", job.data), {
      connection: redis,
      prefix: PREFIX,
      concurrency,
      runRetryDelay: 1000,
      ...stalling,
    });
    this.#worker.on("error", (error) => log.debug(messageOf(error)));
  }

  async close(): Promise<void> {
    this.#leave(new GaiaError("It was told to stop."));
    await briefly(this.#worker.close());
    clearInterval(this.#beats);
    if (this.redis.status === "ready") await briefly(withdraw(this.redis, this.id));
  }

  async #take(id: string, data: unknown): Promise<void> {
    const { log } = this.options;
    const envelope = envelopeSchema.safeParse(data).data;
    const ticket = { id, launcher: envelope?.launcher ?? "" };
    if (!envelope || !(await this.#isWanted(ticket)))
      return log.info({ job: id }, "dropped a job that nobody waits for");
    if (envelope.format !== QUEUE_FORMAT) {
      const versions = `A job has format ${envelope.format}, and this worker reads format ${QUEUE_FORMAT}.`;
      this.#leave(new GaiaError(`${versions} Install the launcher's version of gaia-agentbeats here.`));
    }
    const scope = new Scope(this.leaving);
    this.#running.set(ticket, scope);
    const update = await this.#work(ticket, data, scope.signal);
    this.#running.delete(ticket);
    scope.end();
    if (update) await this.#tell(ticket, update);
    log.info({ job: id }, `job ${update?.type ?? "cancelled"}`);
  }

  /** The last updates of a job, or nothing when its launcher no longer wants any. */
  async #work(ticket: Ticket, data: unknown, signal: AbortSignal): Promise<StatusUpdate | undefined> {
    let modelSpoke = false;
    const emit = stamped((event) => {
      modelSpoke ||= event.type === "model";
      if (!signal.aborted) void this.#tell(ticket, { type: "event", event });
    });
    try {
      signal.throwIfAborted();
      const update = await this.#solve(ticket, jobSchema.parse(data), signal, emit);
      this.#muteTasks = 0;
      return update;
    } catch (error) {
      const kind = reportedKindOf(error);
      const trouble = kind === "timeout" || kind === "fatal" ? undefined : kind;
      if (!signal.aborted && !trouble) this.#leaveIfAtFault(error, modelSpoke);
      const { redact } = this.options;
      if (this.leaving.aborted) {
        return { type: "returned", message: redact(`Worker ${this.id} left: ${messageOf(this.leaving.reason)}`) };
      }
      if (signal.aborted) return undefined;
      return { type: "failed", message: redact(messageOf(error)), timeout: kind === "timeout", trouble };
    }
  }

  async #solve(
    ticket: Ticket,
    { question, costCap }: z.output<typeof jobSchema>,
    signal: AbortSignal,
    emit: Emit,
  ): Promise<StatusUpdate> {
    const { solver, profile } = this.options;
    await this.#tell(ticket, { type: "started", worker: this.id });
    emit({ type: "note", kind: "info", text: `Worker ${this.id} runs ${describeAgent(profile)}.` });
    const onWait = (wait: Wait): void => void this.#tell(ticket, { type: "wait", wait });
    const onSpending = (spending: Spending): void => void this.#tell(ticket, { type: "spending", spending });
    const budget = costCap && new RemoteBudget(onSpending, costCap.prices);
    const polling = budget && setInterval(() => this.#takeGrants(ticket, budget), GRANT_POLL_MS);
    const terms = { ...question.limits, signal, emit, onWait, budget };
    const attempt = await withAttempt(terms, (context) => solver(question, context), AGENT_GRACE_SECONDS).finally(() =>
      clearInterval(polling),
    );
    return { type: "answered", attempt };
  }

  #takeGrants({ id }: Ticket, budget: RemoteBudget): void {
    if (this.redis.status !== "ready") return;
    this.redis.lpop(keys.grants(id)).then(
      (call) => budget.grant(Number(call)),
      (error: unknown) => this.options.log.warn(messageOf(error)),
    );
  }

  /** Leaves if the failure is this worker's own, not the task's. */
  #leaveIfAtFault(error: unknown, modelSpoke: boolean): void {
    this.#muteTasks = modelSpoke ? 0 : this.#muteTasks + 1;
    if (stopsRun(error)) this.#leave(error);
    else if (this.#muteTasks >= MAX_MUTE_TASKS) {
      const what = `The model gave no reply on ${MAX_MUTE_TASKS} tasks in a row, so check its endpoint and --timeout.`;
      this.#leave(new GaiaError(`${what} ${messageOf(error)}`));
    }
  }

  #leave(cause: GaiaError): void {
    void this.#worker.pause(true);
    this.#life.abort(cause);
  }

  #beat(): void {
    // Commands would pile up while the server is away.
    if (this.redis.status !== "ready") return;
    const { concurrency: slots, profile, lease, log } = this.options;
    const checks = [...this.#running].map(async ([ticket, scope]) => {
      if (!(await this.#isWanted(ticket))) scope.abort(new GaiaError("The launcher no longer waits for this job."));
    });
    const beat = this.#beatCount++;
    const announced = announce(this.redis, { format: QUEUE_FORMAT, id: this.id, beat, slots, profile }, lease);
    Promise.all([announced, ...checks]).catch((error: unknown) => log.warn(messageOf(error)));
  }

  async #isWanted({ id, launcher }: Ticket): Promise<boolean> {
    return (await this.redis.get(keys.wanted(launcher)))?.includes(JSON.stringify(id)) ?? false;
  }

  async #tell({ id, launcher }: Ticket, update: StatusUpdate): Promise<void> {
    const key = keys.updates(launcher);
    const sent = [this.redis.xadd(key, "*", id, JSON.stringify(update)), this.redis.expire(key, UPDATE_SECONDS)];
    await Promise.all(sent).catch((error: unknown) => this.options.log.warn(messageOf(error)));
  }
}
