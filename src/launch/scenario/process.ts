import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createConnection } from "node:net";
import { delimiter, dirname } from "node:path";
import { createInterface } from "node:readline";
import { codeOf, GaiaError, messageOf } from "../../core/contract/errors.js";
import { getReaper } from "../../core/process/reaper.js";
import { makeScratchFolder } from "../../core/process/scratch.js";
import { sleep } from "../../core/process/waiting.js";
import { which } from "../../core/process/which.js";
import { type Confinement, type Invocation, UNCONFINED } from "../../core/sandbox/command.js";
import type { Environment } from "../../core/settings/environment.js";
import { publicUrl, redactor, secretsIn } from "../../core/settings/secrets.js";
import { portOf } from "../../core/settings/table/web.js";
import type { ScenarioAgent } from "./file.js";

export interface AgentProcess {
  /** Resolves if the command ends by itself, with an error that says how, and what it printed last. */
  died: Promise<GaiaError>;
  close(): Promise<void>;
}

export type ParticipantSandbox = (command: Invocation) => Promise<Confinement>;

const LAST_LINES = 8;
const ADVICE_LINES = 40;
const GRACE_MS = 6000;

/** Starts an agent's command in the current folder. It ends, with its children, when this process does. */
export async function startAgent(
  agent: ScenarioAgent,
  env: Environment,
  sandbox: ParticipantSandbox | undefined,
  onLine?: (line: string) => void,
): Promise<AgentProcess> {
  const [reaper, marker] = [await getReaper(), randomUUID()];
  // `node` in a cmd is the one that runs this.
  const PATH = [dirname(process.execPath), env.PATH].filter(Boolean).join(delimiter);
  const variables = { ...env, PATH, AGENT_PROCESS_TREE: marker };
  const [name = "", ...args] = agent.command;
  const program = sandbox && which({ variables }, name);
  const given = { program: program ?? name, args, env: variables };
  const confinement = sandbox && program ? await sandbox(given) : UNCONFINED;
  const own = await makeScratchFolder("participant");
  const command = await confinement.enter(given, { folder: own, temp: own, cwd: process.cwd() });
  const child = spawn(command.program, command.args, {
    env: command.env,
    stdio: ["ignore", "pipe", "pipe"],
    detached: process.platform !== "win32",
  });
  if (child.pid) reaper.watch({ marker, leader: child.pid, graceMs: GRACE_MS });

  const redact = redactor({ secrets: secretsIn(env) });
  const last: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => {
      const clean = redact(line);
      onLine?.(clean);
      if (last.push(`  ${clean.slice(0, 300)}`) > ADVICE_LINES) last.shift();
    });
  }
  return {
    died: howItEnded(child).then(async (how) => {
      // Its last lines may still be in the pipes.
      await sleep(100);
      const advice = confinement.adviceOn(last.join("\n")) ?? [];
      const shown = onLine ? [] : last.slice(-LAST_LINES);
      return new GaiaError([`The cmd of ${agent.name} ${how}.`, ...shown, advice].flat().join("\n"));
    }),
    close: () => reaper.end(marker),
  };
}

function howItEnded(child: ChildProcess): Promise<string> {
  return new Promise((resolve) => {
    child.on("exit", (status, signal) => resolve(signal ? `was ended by ${signal}` : `exited with status ${status}`));
    child.on("error", (error) => {
      const missing = `there is no program "${child.spawnfile}" (a cmd is not run by a shell)`;
      resolve(`could not start: ${codeOf(error) === "ENOENT" ? missing : messageOf(error)}`);
    });
  });
}

/** Whatever listens there already would answer for the new process, and be evaluated in its place. */
export async function refuseTakenEndpoint({ name, endpoint }: ScenarioAgent): Promise<void> {
  const url = new URL(endpoint);
  const socket = createConnection({ host: url.hostname.replace(/^\[|\]$/g, ""), port: portOf(url), timeout: 2000 });
  const taken = await new Promise<boolean>((resolve) => {
    socket.once("connect", () => resolve(true));
    for (const event of ["error", "timeout"]) socket.on(event, () => resolve(false));
  });
  socket.destroy();
  if (taken) {
    throw new GaiaError(
      `Something listens at ${publicUrl(endpoint)} already. Stop it, or remove the cmd of ${name} to use what runs there.`,
    );
  }
}
