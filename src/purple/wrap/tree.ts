import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";

/** Every process of a task inherits this variable, which gives away one that has left its group and lost its parent. */
export const MARK_NAME = "GAIA_WRAP_TASK";

export interface Tree {
  /** The value of `MARK_NAME`. */
  mark: string;
  /** The command's own process, which leads a session. */
  leader?: number | undefined;
}

interface Process {
  pid: number;
  parent: number;
  /** Its session where the system says, else its process group. */
  leader: number;
  environment: string;
}

const MOST_ROUNDS = 20;

/** Kills the leader's session, whatever carries the mark, and all their descendants. */
export function killTree(tree: Tree): void {
  if (process.platform === "win32") {
    if (tree.leader) spawnSync("taskkill", ["/pid", String(tree.leader), "/t", "/f"]);
    return;
  }
  // They are stopped first: a parent that died would hide its children, and one that ran could make more.
  const stopped = new Set<number>();
  for (let round = 0; round < MOST_ROUNDS; round++) {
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

function membersOf({ mark, leader }: Tree): number[] {
  const all = existsSync("/proc/self/stat") ? listedInProc() : listedByPs();
  const members = all.filter((each) => each.leader === leader || each.environment.includes(`${MARK_NAME}=${mark}`));
  const pids = new Set(members.map(({ pid }) => pid));
  // A set's loop also visits what is added on the way.
  for (const pid of pids) {
    for (const child of all.filter(({ parent }) => parent === pid)) pids.add(child.pid);
  }
  return [...pids];
}

function listedInProc(): Process[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => {
      const stat = textOrNothing(`/proc/${pid}/stat`);
      const [, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      const environment = textOrNothing(`/proc/${pid}/environ`);
      return { pid: Number(pid), parent: Number(parent), leader: Number(session), environment };
    });
}

function listedByPs(): Process[] {
  const { stdout } = spawnSync("/bin/ps", ["axeww", "-o", "pid=,ppid=,pgid=,command="], { maxBuffer: 2 ** 28 });
  return [...String(stdout).matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, group, rest = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(group),
    environment: rest,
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
