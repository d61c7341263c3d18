import { fork } from "node:child_process";
import { GaiaError, UsageError } from "../core/contract/errors.js";
import type { LogSink } from "../core/log.js";
import { packagePath } from "../core/process/package.js";
import { sweepScratch } from "../core/process/scratch.js";
import { abortable } from "../core/process/waiting.js";
import { type Environment, withoutHubToken } from "../core/settings/environment.js";
import type { PurpleSettings } from "../core/settings/settings.js";
import type { PurpleNews, PurpleOrder } from "./purple-protocol.js";

export interface PurpleProcess {
  /** Throws what is wrong with the executor's settings, without starting anything. */
  check(settings: PurpleSettings, command?: PurpleOrder["command"]): Promise<void>;
  /** Starts the executor, or else serves the command, and gives its URL. */
  serve(settings: PurpleSettings, command?: PurpleOrder["command"]): Promise<string>;
  /** Resolves when the process has ended, with its signal or exit status. */
  ended: Promise<string>;
  close(): Promise<void>;
}

/** Our purple in a process of its own, which never gets the Hub token or the gold, and exits when this one is gone. */
export function forkPurple(env: Environment, log: LogSink, signal: AbortSignal): PurpleProcess {
  const child = fork(packagePath("dist/cli/purple-child.js"), {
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

  async function order(given: PurpleOrder): Promise<string> {
    const answered = new Promise<PurpleNews>((resolve) => child.once("message", resolve));
    child.send(given, () => {});
    const news = await abortable(Promise.race([answered, ended]), signal);
    if (typeof news === "string")
      throw new GaiaError(`The executor's process ended while starting. ${lastWords}`.trim());
    if (news.type === "failed") throw new (news.usage ? UsageError : GaiaError)(news.message);
    return news.url;
  }

  return {
    check: async (settings, command) => void (await order({ type: "check", settings, command })),
    serve: (settings, command) => order({ type: "serve", settings, command }),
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
