import { randomUUID } from "node:crypto";
import { Queue } from "bullmq";
import type { Redis } from "ioredis";
import type { Question } from "../contract/solver.js";
import { jobFor, keys, type News, newsSchema, PREFIX, parseJson, QUEUE_NAME } from "./messages.js";
import { briefly } from "./redis.js";

const NEWS_AT_ONCE = 500;

/** One launcher's side of Redis: the jobs that it wants done, and the news of them. */
export class Outbox {
  readonly #launcher = randomUUID();
  readonly #queue: Queue;
  readonly #wanted = new Set<string>();
  /** Jobs that nobody wants, and that a worker's lock may still hold in Redis. */
  readonly #litter = new Set<string>();

  constructor(
    private readonly redis: Redis,
    private readonly lease: number,
  ) {
    this.#queue = new Queue(QUEUE_NAME, { connection: redis, prefix: PREFIX, streams: { events: { maxLen: 100 } } });
    // The connection reports outages, and each call its own failure.
    this.#queue.on("error", () => {});
  }

  async send(id: string, question: Question): Promise<void> {
    this.#wanted.add(id);
    await this.#renew();
    const options = { jobId: id, removeOnComplete: true, removeOnFail: true };
    await this.#queue.add("question", jobFor(this.#launcher, question), options);
    if (!this.#wanted.has(id)) this.#litter.add(id);
  }

  /** From the next beat on, a worker stops this job, or never starts it. */
  drop(id: string): void {
    this.#wanted.delete(id);
    this.#litter.add(id);
  }

  async beat(): Promise<void> {
    await this.#renew();
    const removals = [...this.#litter].map(async (id) => {
      if ((await this.#queue.remove(id)) === 1) this.#litter.delete(id);
    });
    await Promise.all(removals);
  }

  async holds(id: string): Promise<boolean> {
    return (await this.redis.exists(this.#queue.toKey(id))) === 1;
  }

  /** All that has come so far, in order, by job id. It is deleted as it is read. */
  async *news(): AsyncGenerator<[string, News]> {
    const key = keys.news(this.#launcher);
    for (let more = true; more; ) {
      const entries = await this.redis.xrange(key, "-", "+", "COUNT", NEWS_AT_ONCE);
      if (entries.length > 0) await this.redis.xdel(key, ...entries.map(([entry]) => entry));
      for (const [, [id = "", text]] of entries) {
        const news = parseJson(newsSchema, text);
        if (news) yield [id, news];
      }
      more = entries.length === NEWS_AT_ONCE;
    }
  }

  async close(): Promise<void> {
    for (const id of this.#wanted) this.drop(id);
    const own = [keys.wanted(this.#launcher), keys.news(this.#launcher)];
    if (this.redis.status === "ready") await briefly(this.beat().then(() => this.redis.del(own)));
    await briefly(this.#queue.close());
  }

  async #renew(): Promise<void> {
    const ids = JSON.stringify([...this.#wanted]);
    await this.redis.set(keys.wanted(this.#launcher), ids, "PX", Math.round(this.lease * 1000));
  }
}
