import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import type { CommandAgent } from "../../core/contract/command.js";
import { packagePath } from "../../core/process/package.js";
import { allowedPaths, confine, pathsNamedIn } from "../../core/sandbox/command.js";
import { withoutHubToken } from "../../core/settings/environment.js";
import { readPurpleSettings } from "../../core/settings/settings.js";
import type { Scenario, ScenarioAgent } from "./file.js";
import type { ParticipantSandbox } from "./process.js";
import type { ScenarioContext } from "./settings.js";

export type SandboxFlags = Pick<CommandAgent, "allow" | "unconfined">;

/** What a participant that is built on our library loads, where that is linked into its project. */
const LIBRARY = ["package.json", "bin", "dist", "assets", ".scenario", "node_modules"];

/** A participant may read its project, which is the current folder. Undefined for one that is not to be confined. */
export function participantSandbox(
  { green }: Scenario,
  { command }: ScenarioAgent,
  { env, settings, allow = [], unconfined }: ScenarioContext & SandboxFlags,
): ParticipantSandbox | undefined {
  if (unconfined || confinesItsOwnWork(command)) return undefined;
  const agentSettings = readPurpleSettings(withoutHubToken(env));
  const named = pathsNamedIn(command.map((word) => (existsSync(word) ? resolve(word) : word)));
  const python = agentSettings.python ?? ".venv";
  const pathsOf = (...given: (string | undefined)[]): string[] => given.flatMap((path) => (path ? resolve(path) : []));
  const options = {
    allowed: [process.cwd(), ...named, ...allowedPaths(allow, settings.host.home)],
    installed: LIBRARY.map(packagePath),
    programs: ["python3", python, join(python, "bin", "python")],
    // The green starts later, so it has not announced these yet.
    datasets: pathsOf(flagValue(green.command, "--dataset"), settings.servedDataset),
    private: pathsOf(flagValue(green.command, "--runs-dir"), settings.runsDir, "runs", settings.hubTokenPath),
  };
  return (invocation) => confine(invocation, options, agentSettings);
}

/** `gaia purple` and `gaia wrap` run as under `gaia launch`, and put what a model can drive in sandboxes of their own. */
function confinesItsOwnWork(command: string[]): boolean {
  const [program = "", service = ""] = command.slice(command[0] === "node" ? 1 : 0);
  const isOurs = existsSync(program) && realpathSync(program) === packagePath("bin/gaia.js");
  return isOurs && ["purple", "wrap"].includes(service);
}

function flagValue(command: string[], flag: string): string | undefined {
  const words = command.flatMap((word) => (word.startsWith(`${flag}=`) ? [flag, word.slice(flag.length + 1)] : word));
  return words.includes(flag) ? words[words.lastIndexOf(flag) + 1] : undefined;
}
