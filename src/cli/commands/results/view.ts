import { existsSync } from "node:fs";
import type { Command } from "commander";
import { UsageError } from "../../../core/contract/errors.js";
import { loadEnvironment } from "../../../core/settings/environment.js";
import { readServiceSettings } from "../../../core/settings/settings.js";
import { isFile, runFolderAt } from "../../../green/interchange/sources.js";
import { flag } from "../../flags.js";
import { print } from "../../output.js";
import { stopped, stopSignal } from "../../signals.js";

export function register(program: Command): void {
  program
    .command("view")
    .description("watch runs and read their traces in a browser")
    .argument("[dir]", "a folder of runs, or one run (default: runs if it exists, else this folder)")
    .addOption(flag.host())
    .addOption(flag.port(7575))
    .action(view);
}

async function view(given: string | undefined, { host, port }: { host: string; port: number }): Promise<void> {
  const signal = stopSignal();
  const dir = given === undefined ? (existsSync("runs") ? "runs" : ".") : (runFolderAt(given) ?? given);
  if (!existsSync(dir) || isFile(dir)) throw new UsageError(`${dir} is not a folder. Name a run, or a folder of runs.`);
  const { authToken: token } = readServiceSettings(loadEnvironment());
  const { serveViewer } = await import("../../../viewer/server/server.js");
  const viewer = await serveViewer(dir, { host, port, token });
  print(`The viewer is listening at ${viewer.url}`);
  if (token) print("When the browser asks, give GAIA_AUTH_TOKEN as the password, with any user name.");
  await stopped(signal).finally(viewer.close);
}
