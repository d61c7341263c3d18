import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { compact } from "es-toolkit";
import { z } from "zod";
import { messageOf } from "../contract/errors.js";
import { Cleanup } from "../process/cleanup.js";
import { which } from "../process/which.js";
import { sandboxSettings } from "../settings/sandbox.js";
import type { PurpleSettings } from "../settings/settings.js";
import { backendNames } from "../settings/table/python.js";
import { parseJson } from "../text/json.js";
import { oneLine } from "../text/terminal-text.js";
import { type CommandAccess, launcherArguments, type Plan, type Sandbox } from "./launcher.js";

export interface NoSandbox {
  reason: string;
  remedy: string;
}

/** The modules that the model is told of when they are installed. Each costs tokens in every request. */
const LIBRARIES =
  "pandas numpy scipy sympy openpyxl PIL matplotlib networkx requests lxml bs4 pypdf docx pptx Bio chess".split(" ");

const findingsSchema = z.object({
  python: z.string(),
  version: z.string(),
  libraries: z.array(z.string()),
  backend: z.enum(backendNames).nullable(),
  refusals: z.array(z.string()),
});

const PYTHON_REMEDY = "Install Python 3.8 or newer, or set GAIA_PYTHON to one.";
const BACKEND_REMEDY = "Install bubblewrap, or use Linux 5.13 or newer with Landlock on.";

const NO_ACCESS: Omit<CommandAccess, "cwd"> = { allowed: [], installed: [], private: [], datasets: [], variables: {} };

let started: { settings: string; found: Promise<Sandbox | NoSandbox> } | undefined;

/** Starts the self-test that the next `findSandbox` with these settings would. It resolves once Python is running. */
export function startSandboxProbe(given: PurpleSettings): Promise<void> {
  const settings = JSON.stringify(sandboxSettings(given));
  return new Promise((resolve) => {
    if (started?.settings === settings) resolve();
    else started = { settings, found: probe(given, undefined, resolve).finally(resolve) };
  });
}

export function findSandbox(given: PurpleSettings, use?: "command"): Promise<Sandbox | NoSandbox> {
  return !use && started?.settings === JSON.stringify(sandboxSettings(given)) ? started.found : probe(given, use);
}

/** Finds Python, and the first backend under which code fails to reach a file, a port and its parent's environment. */
async function probe(given: PurpleSettings, use?: "command", onStart?: () => void): Promise<Sandbox | NoSandbox> {
  const settings = sandboxSettings(given);
  if (process.platform === "win32") return { reason: "Windows has no sandbox.", remedy: "Run under WSL 2 or Docker." };
  const named = settings.python;
  const python = named
    ? which(given.host, named, join(named, "bin", "python"))
    : which(given.host, "python3", "python");
  if (!python) {
    return {
      reason: named ? `GAIA_PYTHON is not a program: ${named}` : "No python3 is on the PATH.",
      remedy: PYTHON_REMEDY,
    };
  }
  const bwrap = which(given.host, "bwrap") ?? null;
  await using cleanup = new Cleanup();
  try {
    const scratch = await cleanup.scratchFolder("probe");
    const [folder, temp, canary] = [join(scratch, "folder"), join(scratch, "temp"), join(scratch, "canary")];
    await Promise.all([mkdir(folder), mkdir(temp), writeFile(canary, "canary")]);
    const { backends, limits, hidden, env } = settings;
    const command = use && { ...NO_ACCESS, cwd: folder };
    const plan = { backends, limits, hidden, bwrap, folder, temp, canary, libraries: LIBRARIES, command };
    const testing = selfTest(python, plan, env);
    onStart?.();
    const { backend, refusals, ...found } = await testing;
    if (backend) return { ...found, backend, bwrap, settings };
    const remedies = [
      backends.length === 1 && "Try GAIA_SANDBOX=auto.",
      BACKEND_REMEDY,
      !use && "GAIA_SANDBOX=none runs the model's code unconfined.",
    ];
    return { reason: `No sandbox holds (${oneLine(refusals.join("; "), 400)}).`, remedy: compact(remedies).join(" ") };
  } catch (error) {
    return { reason: `${python} failed the self-test: ${oneLine(messageOf(error), 200)}`, remedy: PYTHON_REMEDY };
  }
}

function selfTest(python: string, plan: Plan, env: NodeJS.ProcessEnv): Promise<z.infer<typeof findingsSchema>> {
  return new Promise((resolve, reject) => {
    execFile(python, launcherArguments("probe", plan), { env, timeout: 60_000 }, (error, stdout, stderr) => {
      const findings = error ? undefined : parseJson(findingsSchema, lastLine(stdout));
      if (findings) resolve(findings);
      else reject(new Error(lastLine(stderr) || "it gave no result."));
    });
  });
}

function lastLine(text: string): string {
  return text.trim().split("\n").at(-1) ?? "";
}
