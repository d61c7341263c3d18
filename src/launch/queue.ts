import { AttemptClock } from "../core/attempt/clock.js";
import { GaiaError } from "../core/contract/errors.js";
import { ranges } from "../core/contract/request.js";
import { sleep } from "../core/process/waiting.js";
import { Dispatcher } from "../core/queue/dispatcher.js";
import { slotsOf, type WorkerList } from "../core/queue/presence.js";
import { commonProfile, describeAgent, portable } from "../core/queue/profile.js";
import type { Presence } from "../core/queue/protocol.js";
import { connectRedis } from "../core/queue/redis.js";
import { publicUrl } from "../core/settings/secrets.js";
import type { Participant } from "../green/evaluator/participant.js";
import type { LaunchContext } from "./plan.js";

/** Tasks that are open at once. They wait in this process, and leave room for workers that join later. */
const OPEN_TASKS = 256;
const FIRST_LOOK_SECONDS = 2;

/** The workers behind a Redis URL, as one agent. It waits for the first of them, to learn what the run records. */
export async function queueParticipant(given: string, context: LaunchContext): Promise<Participant> {
  const { plan, cleanup, signal, onProgress } = context;
  const { queueUrl: fromEnv, queueLease: lease, maxOutage } = plan.settings;
  const shown = publicUrl(given);
  // The environment can hold the password, which a run does not store and a command line would show.
  const url = fromEnv && given === shown && publicUrl(fromEnv) === shown ? fromEnv : given;
  const say = (text: string): void => onProgress({ type: "notice", text });
  const redis = await connectRedis(url, signal, say);
  cleanup.add({ close: async () => redis.disconnect() });

  const watch = new WorkerWatch(shown, say);
  const { solver } = cleanup.add(
    new Dispatcher(redis, { lease, onWorkers: (list) => watch.see(list), onNotice: (text) => watch.sayOnce(text) }),
  );
  const clock = new AttemptClock();
  while (watch.workers.length === 0) {
    if (clock.seconds > Math.max(maxOutage, FIRST_LOOK_SECONDS))
      throw new GaiaError(`No worker joined the queue within --max-outage (${maxOutage} s). Start one, and try again.`);
    await sleep(50, signal);
  }
  const profile = commonProfile(watch.workers.map((worker) => worker.profile));
  return {
    solver,
    record: { kind: "queue", url: shown, settings: {}, card: null, profile },
    capacity: Math.min(Math.max(OPEN_TASKS, 2 * slotsOf(watch.workers)), ranges.concurrency.max),
  };
}

/** Tells the person at the launcher who is working for them. */
class WorkerWatch {
  workers: Presence[] = [];
  readonly #said = new Set<string>();
  /** Every kind of agent that has been on the queue during this run, with its description. */
  readonly #kinds = new Map<string, string>();
  #headcount = "";

  constructor(
    private readonly url: string,
    private readonly say: (text: string) => void,
  ) {}

  see({ workers, incompatible }: WorkerList): void {
    this.workers = workers;
    const headcount =
      workers.length === 0
        ? `No worker is on the queue. Waiting for one: gaia worker --queue ${this.url}`
        : `Workers on the queue: ${workers.length}, for ${slotsOf(workers)} at once.`;
    if (headcount !== this.#headcount) this.say(headcount);
    this.#headcount = headcount;
    for (const id of incompatible)
      this.sayOnce(`Worker ${id} has another version of gaia-agentbeats, and cannot be used.`);

    for (const { id, profile } of workers) {
      const kind = JSON.stringify(portable(profile));
      if (!this.#kinds.has(kind)) this.#kinds.set(kind, `${id} runs ${describeAgent(profile)}`);
    }
    if (this.#kinds.size < 2) return;
    const kinds = [...this.#kinds.values()].join("; ");
    this.sayOnce(`The workers run different models or settings, so the score mixes them: ${kinds}.`);
  }

  sayOnce(text: string): void {
    if (!this.#said.has(text)) this.say(text);
    this.#said.add(text);
  }
}
