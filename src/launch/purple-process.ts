import { fork } from "node:child_process";
import pLimit from "p-limit";
import { GaiaError, UsageError } from "../core/contract/errors.js";
import type { LogSink } from "../core/log.js";
import { packagePath } from "../core/process/package.js";
import { sweepScratch } from "../core/process/scratch.js";
import { abortable } from "../core/process/waiting.js";
import { type Environment, withoutHubToken } from "../core/settings/environment.js";
import type { PurpleSettings } from "../core/settings/settings.js";
import type { PurpleReply, PurpleRequest } from "./purple-protocol.js";

export interface PurpleProcess {
  /** Throws what is wrong with the executor's settings, without starting anything. */
  check(settings: PurpleSettings, command?: PurpleRequest["command"]): Promise<void>;
  /** Starts the executor, or else serves the command, and gives its URL. */
  serve(settings: PurpleSettings, command?: PurpleRequest["command"]): Promise<string>;
  /** Resolves when the process has ended, with its signal or exit status. */
  ended: Promise<string>;
  close(): Promise<void>;
}

/** Our purple in a process of its own, which never gets the Hub token or the gold, and exits when this one is gone. */
export function forkPurple(env: Environment, log: LogSink, signal: AbortSignal): PurpleProcess {
  const child = fork(packagePath("dist/cli/purple-child.cjs"), {
    // For a --config module that reads variables of its own. Our settings arrive typed, as a message.
    env: { ...withoutHubToken(env), GAIA_ENV_FILE: "" },
    execArgv: [],
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  let lastWords = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      lastWords = (lastWords + text).slice(-1000);
      log.write(text);
    });
  }
  const ended = new Promise<string>((resolve) =>
    child
      .once("exit", (status, name) => resolve(name ?? `status ${status}`))
      .on("error", (error) => resolve(error.message)),
  );

  const inTurn = pLimit(1);

  async function ask(given: PurpleRequest): Promise<string> {
    const answered = new Promise<PurpleReply>((resolve) => child.once("message", resolve));
    child.send(given, () => {});
    const reply = await abortable(Promise.race([answered, ended]), signal);
    if (typeof reply === "string")
      throw new GaiaError(`The executor's process ended while starting. ${lastWords}`.trim());
    if (reply.type === "failed") throw new (reply.usage ? UsageError : GaiaError)(reply.message);
    return reply.url;
  }

  return {
    check: async (settings, command) => void (await inTurn(ask, { type: "check", settings, command })),
    serve: (settings, command) => inTurn(ask, { type: "serve", settings, command }),
    ended,
    async close(): Promise<void> {
      if (child.connected) child.disconnect();
      const kill = setTimeout(() => child.kill("SIGKILL"), 8000);
      await ended;
      clearTimeout(kill);
      if (child.exitCode !== 0) await sweepScratch();
    },
  };
}
