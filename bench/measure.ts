import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";

export interface Command {
  program: string;
  args: (string | number)[];
  cwd: string;
  /** Added to PATH and a home of its own. No key or setting of the user's reaches either side. */
  env?: Record<string, string>;
}

export interface Measured {
  seconds: number;
  /** Of the whole process tree. */
  cpuSeconds: number;
  /** The peak of the sum of the tree's RSS. A page that two processes share counts twice. */
  megabytes: number;
  stdout: string;
}

export interface Started {
  child: ChildProcess;
  stdout: string;
  /** Its last part. */
  stderr: string;
}

const SAMPLE_MS = 100;

export function start({ program, args, cwd, env }: Command): Started {
  const child = spawn(program, args.map(String), {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, HF_HUB_OFFLINE: "1", ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const started = { child, stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    started.stdout += text;
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    started.stderr = (started.stderr + text).slice(-4000);
  });
  return started;
}

/** Runs a command from its start to its exit. Nothing else that this process started may end meanwhile. */
export async function measure(command: Command): Promise<Measured> {
  const [cpuBefore, startedAt] = [childrenCpuSeconds(), performance.now()];
  const started = start(command);
  let megabytes = 0;
  const sampler = setInterval(() => {
    megabytes = Math.max(megabytes, treeMegabytes(started.child));
  }, SAMPLE_MS);
  const [status] = await once(started.child, "close").finally(() => clearInterval(sampler));
  const seconds = (performance.now() - startedAt) / 1000;
  if (status !== 0) throw new Error(`${command.args.join(" ")} ended with status ${status}:\n${started.stderr}`);
  return { seconds, cpuSeconds: childrenCpuSeconds() - cpuBefore, megabytes, stdout: started.stdout };
}

export function describe({ seconds, cpuSeconds, megabytes }: Measured): string {
  return `${seconds.toFixed(1)} s (${cpuSeconds.toFixed(1)} s of CPU), ${megabytes.toFixed(0)} MB`;
}

/** Each process's parent, read once, so that sampling takes little CPU from what it measures. */
let parents = new Map<string, string | undefined>();

export function treeMegabytes({ pid }: ChildProcess): number {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  // A child counts from its second sample. Until it has started its own program, it shows its parent's whole size.
  const known = parents;
  parents = new Map(pids.map((each) => [each, known.get(each) ?? statOf(each)[1]]));
  const sum = (root: string): number =>
    pids.reduce((total, each) => total + (known.get(each) === root ? sum(each) : 0), residentMegabytes(root));
  return sum(String(pid));
}

function residentMegabytes(pid: string): number {
  return Number(/VmRSS:\s+(\d+)/.exec(procFile(pid, "status"))?.[1] ?? 0) / 1024;
}

/** The kernel adds a process's time to its parent's count when it ends, in hundredths of a second. */
function childrenCpuSeconds(): number {
  const stat = statOf("self");
  return (Number(stat[13]) + Number(stat[14])) / 100;
}

/** The fields after the program's name. */
function statOf(pid: string): string[] {
  return procFile(pid, "stat").split(") ").at(-1)?.split(" ") ?? [];
}

/** Empty for a process that has just ended. */
function procFile(pid: string, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}
