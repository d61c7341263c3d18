import { sumBy } from "es-toolkit";
import type { Redis } from "ioredis";
import { parseJson } from "../text/json.js";
import { keys, type Presence, presenceSchema } from "./protocol.js";

export interface WorkerList {
  workers: Presence[];
  /** The ids of live workers that speak another version of the format. */
  incompatible: string[];
}

/** Says for `lease` seconds that this worker is alive. */
export async function announce(redis: Redis, presence: Presence, lease: number): Promise<void> {
  const renewed = redis.set(keys.worker(presence.id), JSON.stringify(presence), "PX", Math.round(lease * 1000));
  await Promise.all([renewed, redis.sadd(keys.workers, presence.id)]);
}

export async function withdraw(redis: Redis, id: string): Promise<void> {
  await Promise.all([redis.del(keys.worker(id)), redis.srem(keys.workers, id)]);
}

export async function listWorkers(redis: Redis): Promise<WorkerList> {
  const ids = (await redis.smembers(keys.workers)).sort();
  const texts = ids.length > 0 ? await redis.mget(ids.map(keys.worker)) : [];
  const list: WorkerList = { workers: [], incompatible: [] };
  for (const [index, id] of ids.entries()) {
    const presence = parseJson(presenceSchema, texts[index]);
    if (presence) list.workers.push(presence);
    else if (texts[index]) list.incompatible.push(id);
    else await redis.srem(keys.workers, id);
  }
  return list;
}

export function slotsOf(workers: readonly Presence[]): number {
  return sumBy(workers, ({ slots }) => slots);
}
