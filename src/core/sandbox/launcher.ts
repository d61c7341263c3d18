import { packagePath } from "../process/package.js";
import type { SandboxSettings } from "../settings/sandbox.js";
import type { Backend } from "../settings/table/python.js";

/** What `assets/sandbox/launch.py` is told. */
export interface Plan extends Pick<SandboxSettings, "backends" | "limits" | "hidden"> {
  bwrap: string | null;
  /** The two folders that the code may write to. */
  folder: string;
  temp: string;
  /** For a session: the names of the requests that the executor serves. */
  offered?: string[];
  /** For a probe: a file that the code must fail to open, and the modules to look for. */
  canary?: string;
  libraries?: string[];
  /** For someone else's program, which keeps the network and its own limits. */
  command?: CommandAccess;
}

export interface CommandAccess {
  cwd: string;
  /** What it may read beside the system: what the user named, and where its programs are installed. */
  allowed: string[];
  installed: string[];
  /** Out of sight, with all that they hold. */
  private: string[];
  /** The same, except for a file inside one that is itself allowed. */
  datasets: string[];
  variables: Record<string, string>;
}

/** A Python and a backend that passed the self-test together. */
export interface Sandbox {
  backend: Backend;
  /** The interpreter itself, past any version manager's shim. */
  python: string;
  version: string;
  libraries: string[];
  bwrap: string | null;
  settings: SandboxSettings;
  /** How long code that ignores its time limit may go on. Tests shorten it. */
  graceSeconds?: number;
}

export function launcherArguments(mode: "probe" | "serve" | "enter", plan: Plan): string[] {
  return ["-B", packagePath("assets/sandbox/launch.py"), mode, JSON.stringify(plan)];
}
