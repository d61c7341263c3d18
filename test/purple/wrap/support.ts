import { existsSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { Cleanup } from "../../../src/core/process/cleanup.js";
import { isAlive } from "../../../src/core/process/scratch.js";
import { confinementOf, wrapCommand } from "../../../src/purple/wrap/agent.js";
import { readCommand } from "../../../src/purple/wrap/command.js";
import { attemptContext } from "../../support/attempt.js";
import { purpleOf } from "../../support/settings.js";

export const node = (script, ...args) => [process.execPath, "-e", script, "--", ...args];

/** An agent that replies with all that it was given. */
export const ECHO = `console.log(JSON.stringify({
  args: process.argv.slice(1), env: process.env, cwd: process.cwd(), files: fs.readdirSync("."),
  stdin: fs.readFileSync(0, "utf8"),
}))`;

/**
 * An agent that takes `FILE exit|hang`. It writes to FILE the pids of itself and of children: one in its group without
 * its environment, one in a session of its own, and while it hangs, one in its own session without its environment.
 */
export const SPAWNER = node(`
  const [file, ending] = process.argv.slice(1);
  const bare = { PATH: process.env.PATH };
  const kinds = [{ env: bare }, { detached: true }, ...(ending === "hang" ? [{ detached: true, env: bare }] : [])];
  const children = kinds.map((kind) => child_process.spawn("sleep", ["120"], { stdio: "inherit", ...kind }));
  fs.writeFileSync(file, JSON.stringify([process.pid, ...children.map(({ pid }) => pid)]));
  if (ending === "exit") process.stdout.write("done\\n", () => process.exit(0));
`);

/** A container's first process may never collect an orphan that was killed. */
export function isRunning(pid) {
  return isAlive(pid) && !(existsSync(`/proc/${pid}`) && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8")));
}

/** A command as a Solver in this process. `seen` gives what ECHO replied. */
export async function wrapped(words, { variables = [], env = {}, meter, ...given } = {}) {
  const all = { PATH: process.env.PATH, ...env };
  const command = readCommand({ command: words, env: variables, folder: process.cwd(), ...given }, all);
  const settings = purpleOf(all);
  const cleanup = new Cleanup();
  onTestFinished(cleanup.close);
  const confinement = await confinementOf(command, settings);
  const agent = await wrapCommand(command, { settings, meter, confinement }, cleanup);
  const events = [];
  const ask = (text = "A question?", { signal = new AbortController().signal, ...fields } = {}) =>
    agent.solver(
      { text, files: [], limits: {}, ...fields },
      attemptContext({ signal, emit: (event) => events.push(event) }),
    );
  return { ...agent, ask, events, seen: async (...question) => JSON.parse((await ask(...question)).reply) };
}
