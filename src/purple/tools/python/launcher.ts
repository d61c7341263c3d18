import { packagePath } from "../../../core/process/package.js";
import type { Backend, SandboxSettings } from "../../../core/settings/sandbox.js";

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

export function launcherArguments(mode: "probe" | "serve", plan: Plan): string[] {
  return ["-B", packagePath("assets/sandbox/launch.py"), mode, JSON.stringify(plan)];
}
