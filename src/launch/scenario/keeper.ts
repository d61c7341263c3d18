import { spawn, spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf } from "../../core/contract/errors.js";

// The entry point of the process that stands between `gaia run` and one agent's command. An agent need not notice
// that its launcher was killed, but this process does, through its channel, and then ends the agent's whole group.

const GRACE_MS = 6000;
const isWindows = process.platform === "win32";

const [program = "", ...args] = process.argv.slice(2);
const agent = spawn(program, args, { stdio: ["ignore", "inherit", "inherit"], detached: !isWindows });

function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

async function stop(): Promise<void> {
  const { pid } = agent;
  if (pid && isWindows) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
  else if (pid && signalGroup(pid, "SIGTERM")) {
    const until = performance.now() + GRACE_MS;
    while (performance.now() < until && signalGroup(pid, 0)) await sleep(20);
    signalGroup(pid, "SIGKILL");
  }
  process.exit(0);
}

function tellEnd(how: string): void {
  process.send?.(how, () => {});
}

agent.on("exit", (status, signal) => tellEnd(signal ? `was ended by ${signal}` : `exited with status ${status}`));
agent.on("error", (error) => {
  const missing = `there is no program "${program}" (a cmd is not run by a shell)`;
  tellEnd(`could not start: ${codeOf(error) === "ENOENT" ? missing : messageOf(error)}`);
});
for (const event of ["disconnect", "SIGTERM", "SIGINT", "SIGHUP"]) process.on(event, stop);
if (!process.connected) await stop();
