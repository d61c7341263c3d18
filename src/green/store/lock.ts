import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, readlinkSync, rmSync, statSync, utimes, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, compact, partition } from "es-toolkit";
import { z } from "zod";
import { GaiaError } from "../../core/contract/errors.js";
import { isAlive } from "../../core/process/scratch.js";

export const LOCK_PREFIX = ".lock-";
const HEARTBEAT_MS = 5_000;
const STALE_MS = 30_000;

const lockSchema = z.object({
  pid: z.number(),
  host: z.string(),
  pids: z.string(),
  born: z.string(),
  since: z.number().default(0),
});
type Holder = z.infer<typeof lockSchema>;
type Lock = Holder & { path: string };

/**
 * Claims a folder for this process, and gives the function that lets it go. Each claimant writes a file of its own
 * and only then looks for others, so two can never both win, even over the lock of a dead process.
 */
export async function lockFolder(dir: string): Promise<() => void> {
  const path = join(dir, LOCK_PREFIX + randomUUID());
  for (let tries = 1; ; tries++) {
    writeFileSync(path, JSON.stringify(thisProcess()));
    const others = locksIn(dir).filter((lock) => lock.path !== path);
    const [[rival], stale] = partition(others, isHeld);
    for (const lock of stale) rmSync(lock.path, { force: true });
    if (!rival) break;
    rmSync(path, { force: true });
    const remedy = isLocal(rival)
      ? `(pid ${rival.pid}). Wait for it to end, or stop it and resume the run.`
      : `(pid ${rival.pid} on ${rival.host}). If that one is gone, try again in ${STALE_MS / 1000} seconds.`;
    if (tries === 4) throw new GaiaError(`${dir} is in use by another process ${remedy}`);
    // Two that start together see each other; a pause of random length lets one through.
    await sleep(Math.random() * 40);
  }
  const heartbeat = setInterval(() => utimes(path, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  return () => {
    clearInterval(heartbeat);
    rmSync(path, { force: true });
  };
}

/** When a process that is still alive took the folder, in milliseconds. It changes nothing. */
export function lockedSince(dir: string): number | undefined {
  return attempt(() => locksIn(dir))[1]?.find(isHeld)?.since;
}

/** One that cannot be read is left out: a claimant that is still writing its file has yet to look, and will find ours. */
function locksIn(dir: string): Lock[] {
  const paths = readdirSync(dir).flatMap((name) => (name.startsWith(LOCK_PREFIX) ? join(dir, name) : []));
  const read = (path: string): Lock => ({ ...lockSchema.parse(JSON.parse(readFileSync(path, "utf8"))), path });
  return compact(paths.map((path) => attempt(() => read(path))[1]));
}

function isHeld(lock: Lock): boolean {
  if (isLocal(lock)) return isAlive(lock.pid) && birthOf(lock.pid) === lock.born;
  return Date.now() - (attempt(() => statSync(lock.path))[1]?.mtimeMs ?? 0) < STALE_MS;
}

/** A process id means nothing on another machine or in another container; there only the heartbeat tells. */
function isLocal(holder: Holder): boolean {
  const { host, pids } = thisProcess();
  return holder.host === host && holder.pids === pids;
}

function thisProcess(): Holder {
  const pids = attempt(() => readlinkSync("/proc/self/ns/pid"))[1] ?? "";
  return { pid: process.pid, host: hostname(), pids, born: birthOf(process.pid), since: Date.now() };
}

/** On Linux, tells a process from a later one with its id, and from its own corpse that no parent has collected. */
function birthOf(pid: number): string {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8"))[1] ?? "";
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return fields[0] === "Z" ? "dead" : (fields[19] ?? "");
}
