import { randomUUID } from "node:crypto";
import { Queue } from "bullmq";
import type { Redis } from "ioredis";
import type { Budget } from "../contract/attempt.js";
import type { Question } from "../contract/solver.js";
import { briefly } from "../process/waiting.js";
import { parseJson } from "../text/json.js";
import { jobFor, keys, PREFIX, QUEUE_NAME, type StatusUpdate, statusUpdateSchema } from "./protocol.js";

const UPDATES_AT_ONCE = 500;
/** For grants that a dead worker never reads. */
const GRANT_SECONDS = 300;

/** One launcher's side of Redis: the jobs that it wants done, and the updates of them. */
export class Outbox {
  readonly #launcher = randomUUID();
  readonly #queue: Queue;
  readonly #wanted = new Set<string>();
  /** Jobs that nobody wants, and that a worker's lock may still hold in Redis. */
  readonly #unwanted = new Set<string>();

  constructor(
    private readonly redis: Redis,
    private readonly lease: number,
  ) {
    this.#queue = new Queue(QUEUE_NAME, { connection: redis, prefix: PREFIX, streams: { events: { maxLen: 100 } } });
    // The connection reports outages, and each call its own failure.
    this.#queue.on("error", () => {});
  }

  async send(id: string, question: Question, budget: Budget): Promise<void> {
    this.#wanted.add(id);
    await this.#renew();
    const options = { jobId: id, removeOnComplete: true, removeOnFail: true };
    await this.#queue.add("question", jobFor(this.#launcher, question, budget), options);
    if (!this.#wanted.has(id)) this.#unwanted.add(id);
  }

  async grant(id: string, call: number): Promise<void> {
    await Promise.all([this.redis.rpush(keys.grants(id), call), this.redis.expire(keys.grants(id), GRANT_SECONDS)]);
  }

  /** From the next beat on, a worker stops this job, or never starts it. */
  drop(id: string): void {
    this.#wanted.delete(id);
    this.#unwanted.add(id);
  }

  async beat(): Promise<void> {
    await this.#renew();
    const removals = [...this.#unwanted].map(async (id) => {
      if ((await this.#queue.remove(id)) === 1) this.#unwanted.delete(id);
    });
    await Promise.all(removals);
  }

  async holds(id: string): Promise<boolean> {
    return (await this.redis.exists(this.#queue.toKey(id))) === 1;
  }

  /** All that has come so far, in order, by job id. It is deleted as it is read. */
  async *updates(): AsyncGenerator<[string, StatusUpdate]> {
    const key = keys.updates(this.#launcher);
    for (let more = true; more; ) {
      const entries = await this.redis.xrange(key, "-", "+", "COUNT", UPDATES_AT_ONCE);
      if (entries.length > 0) await this.redis.xdel(key, ...entries.map(([entry]) => entry));
      for (const [, [id = "", text]] of entries) {
        const update = parseJson(statusUpdateSchema, text);
        if (update) yield [id, update];
      }
      more = entries.length === UPDATES_AT_ONCE;
    }
  }

  async close(): Promise<void> {
    for (const id of this.#wanted) this.drop(id);
    const own = [keys.wanted(this.#launcher), keys.updates(this.#launcher)];
    if (this.redis.status === "ready") await briefly(this.beat().then(() => this.redis.del(own)));
    await briefly(this.#queue.close());
  }

  async #renew(): Promise<void> {
    const ids = JSON.stringify([...this.#wanted]);
    await this.redis.set(keys.wanted(this.#launcher), ids, "PX", Math.round(this.lease * 1000));
  }
}
