import { fork } from "node:child_process";
import { createConnection } from "node:net";
import { delimiter, dirname } from "node:path";
import { createInterface } from "node:readline";
import { GaiaError } from "../../core/contract/errors.js";
import { packagePath } from "../../core/process/package.js";
import { sleep } from "../../core/process/waiting.js";
import type { Environment } from "../../core/settings/environment.js";
import { publicUrl, redactor, secretsIn } from "../../core/settings/secrets.js";
import { portOf } from "../../core/settings/web.js";
import type { ScenarioAgent } from "./file.js";

export interface AgentProcess {
  /** Resolves if the command ends by itself, with an error that says how, and what it printed last. */
  died: Promise<GaiaError>;
  close(): Promise<void>;
}

const LAST_LINES = 8;

/** Starts an agent's command in the current folder. It ends, with its children, when this process does. */
export function startAgent(agent: ScenarioAgent, env: Environment, onLine?: (line: string) => void): AgentProcess {
  const keeper = fork(packagePath("dist/launch/scenario/keeper.js"), agent.command, {
    // `node` in a cmd is the one that runs this.
    env: { ...env, PATH: [dirname(process.execPath), env.PATH].filter(Boolean).join(delimiter) },
    execArgv: [],
    stdio: ["ignore", "pipe", "pipe", "ipc"],
    // A kill of this process's group must leave the keeper to clean up.
    detached: true,
  });
  const redact = redactor({ secrets: secretsIn(env) });
  const last: string[] = [];
  for (const input of [keeper.stdout, keeper.stderr].filter((stream) => stream !== null)) {
    createInterface({ input }).on("line", (line) => {
      const clean = redact(line);
      if (onLine) onLine(clean);
      else if (last.push(`  ${clean.slice(0, 300)}`) > LAST_LINES) last.shift();
    });
  }
  const exited = new Promise<void>((resolve) => keeper.once("exit", () => resolve()).on("error", () => resolve()));
  const told = new Promise<unknown>((resolve) => keeper.once("message", resolve));
  return {
    died: Promise.race([told, exited]).then(async (how) => {
      // Its last lines come down other pipes than the news.
      await sleep(100);
      return new GaiaError([`The cmd of ${agent.name} ${how ?? "was stopped"}.`, ...last].join("\n"));
    }),
    async close(): Promise<void> {
      if (keeper.connected) keeper.disconnect();
      await exited;
    },
  };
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
