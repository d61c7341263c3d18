import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { sleep } from "./waiting.js";

/** A command's process, and all that it has started. */
export interface ProcessTree {
  /** A unique text in its environment or arguments. It reveals a process that has left its group and lost its parent. */
  marker: string;
  /** The command's own process, which leads a session. */
  leader?: number | undefined;
  /** How long it may take to end by itself, after its leader's group has got SIGTERM. */
  graceMs?: number;
}

interface ProcessEntry {
  pid: number;
  parent: number;
  /** Its session where the system says, else its process group. */
  leader: number;
  /** Its arguments and environment. */
  text: string;
}

const MAX_ROUNDS = 20;
const POLL_MS = 50;

/** Gives the tree its grace period, and kills what is left. */
export async function endTree(tree: ProcessTree): Promise<void> {
  if (tree.graceMs && process.platform !== "win32") {
    if (tree.leader) send(-tree.leader, "SIGTERM");
    const deadline = performance.now() + tree.graceMs;
    while (performance.now() < deadline && membersOf(tree).length > 0) await sleep(POLL_MS);
  }
  killTree(tree);
}

/** Kills the leader's session, whatever carries the marker, and all their descendants. */
function killTree(tree: ProcessTree): void {
  if (process.platform === "win32") {
    if (tree.leader) spawnSync("taskkill", ["/pid", String(tree.leader), "/t", "/f"]);
    return;
  }
  // They are stopped first: a parent that died would hide its children, and one that ran could make more.
  const stopped = new Set<number>();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const fresh = membersOf(tree).filter((pid) => !stopped.has(pid));
    if (fresh.length === 0) break;
    for (const pid of fresh) {
      send(pid, "SIGSTOP");
      stopped.add(pid);
    }
  }
  if (tree.leader) send(-tree.leader, "SIGKILL");
  for (const pid of stopped) send(pid, "SIGKILL");
}

function membersOf({ marker, leader }: ProcessTree): number[] {
  const all = existsSync("/proc/self/stat") ? listedInProc() : listedByPs();
  const members = all.filter((each) => each.leader === leader || each.text.includes(marker));
  const pids = new Set(members.map(({ pid }) => pid));
  // A set's loop also visits what is added on the way.
  for (const pid of pids) {
    for (const child of all.filter(({ parent }) => parent === pid)) pids.add(child.pid);
  }
  return [...pids];
}

function listedInProc(): ProcessEntry[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const stat = textOrNothing(`/proc/${pid}/stat`);
      const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      // A zombie has ended, and stays listed where nothing collects it.
      if (state === "Z") return [];
      const text = textOrNothing(`/proc/${pid}/cmdline`) + textOrNothing(`/proc/${pid}/environ`);
      return { pid: Number(pid), parent: Number(parent), leader: Number(session), text };
    });
}

function listedByPs(): ProcessEntry[] {
  const { stdout } = spawnSync("/bin/ps", ["axeww", "-o", "pid=,ppid=,pgid=,command="], { maxBuffer: 2 ** 28 });
  return [...String(stdout).matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, group, rest = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(group),
    text: rest,
  }));
}

/** A process may end at any time, or be another user's. */
function textOrNothing(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}
