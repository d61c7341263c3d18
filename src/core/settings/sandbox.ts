import { homedir, tmpdir } from "node:os";
import { resolve } from "node:path";
import { packagePath } from "../process/package.js";
import { childEnvironment } from "./host.js";
import type { PurpleSettings } from "./settings.js";
import type { Backend } from "./table/python.js";

export interface SandboxSettings {
  /** In order of preference. `none` is here only when it was asked for. */
  backends: Backend[];
  /** A program, or the folder of a virtual environment. */
  python: string | undefined;
  seconds: number;
  /** Bytes, but for `processes`. `disk` is one file's limit. */
  limits: { memory: number; disk: number; processes: number };
  /** Kept from the code even when they lie inside a system folder. */
  hidden: string[];
  /** For the launcher. The code gets less. */
  env: Record<string, string>;
}

const MEGABYTE = 2 ** 20;

export function sandboxSettings(settings: PurpleSettings): SandboxSettings {
  const { sandbox, host } = settings;
  const automatic: Backend[] = process.platform === "darwin" ? ["sandbox-exec"] : ["bubblewrap", "landlock"];
  const places = [
    ...[process.cwd(), homedir(), tmpdir(), packagePath("")],
    ...[host.home, host.variables.XDG_CACHE_HOME, host.variables.GAIA_ENV_FILE],
    ...[settings.hubHome, settings.hubCache, settings.memory, settings.webCache],
  ];
  return {
    backends: sandbox === "auto" ? automatic : [sandbox],
    python: settings.python?.replace(/^~(?=\/)/, () => host.home),
    seconds: settings.pythonTimeout,
    limits: { memory: settings.pythonMemoryMb * MEGABYTE, disk: settings.pythonFileMb * MEGABYTE, processes: 64 },
    hidden: places.flatMap((place) => (place ? [resolve(place)] : [])),
    env: childEnvironment(host, "python"),
  };
}
