import { existsSync, statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { isAbsolute, join, relative, resolve } from "node:path";
import { GaiaError, UsageError } from "../contract/errors.js";
import { packagePath } from "../process/package.js";
import { which } from "../process/which.js";
import { absolutePath } from "../settings/host.js";
import { hubHome } from "../settings/hub.js";
import type { PurpleSettings } from "../settings/settings.js";
import type { Backend } from "../settings/table/python.js";
import { announcedDatasets } from "./datasets.js";
import { installationOf, packagesOf } from "./installation.js";
import { launcherArguments } from "./launcher.js";
import { findSandbox } from "./probe.js";

/** A command line with its whole environment. */
export interface Invocation {
  program: string;
  args: string[];
  env: Record<string, string>;
}

export interface ConfineOptions {
  /** Absolute paths that the command may read. */
  allowed: string[];
  /** Further programs that it runs, and libraries that it loads. */
  programs?: string[];
  installed?: string[];
  /** Absolute paths that it must not see, beyond those that are found. */
  datasets?: string[];
  private?: string[];
}

/** The two folders that a command may write to. It starts in `cwd`, or else in `folder`. */
export interface CommandFolders {
  folder: string;
  temp: string;
  cwd?: string;
}

export interface Confinement {
  backend: Backend;
  /** The command line that runs this one in the sandbox, with a home of its own. */
  enter(command: Invocation, folders: CommandFolders): Promise<Invocation>;
  /** Which flag would help a command that failed with this output, if the sandbox may be the cause. */
  adviceOn(output: string): string | undefined;
}

export const UNCONFINED: Confinement = {
  backend: "none",
  enter: async (command) => command,
  adviceOn: () => undefined,
};

const CERTIFICATES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
const DENIAL =
  /no such file|not found|permission denied|not permitted|read-only|ENOENT|EACCES|EROFS|cannot find|can't open/i;
const MISSING_MODULE = /No module named|Cannot find (module|package)/;
const MAX_WORDS = 200;

/** Finds the sandbox for someone else's program, or refuses. `command` holds only what the user wrote, never a question. */
export async function confine(
  command: Invocation,
  options: ConfineOptions,
  given: PurpleSettings,
): Promise<Confinement> {
  // GAIA_SANDBOX=none speaks of the python tool alone.
  const sandbox = await findSandbox(given.sandbox === "none" ? { ...given, sandbox: "auto" } : given, "command");
  if ("reason" in sandbox) {
    const risk = "Or add --unconfined, which lets it read your keys and the gold answers.";
    throw new GaiaError(`The command cannot be confined. ${sandbox.reason} ${sandbox.remedy} ${risk}`);
  }
  const { python, backend, bwrap, settings } = sandbox;
  const { PATH } = command.env;
  // A shell's script, or `env` and `timeout`, name further programs.
  const words = command.args.flatMap((arg) => arg.split(/[\s;|&()"']+/)).slice(0, MAX_WORDS);
  const programs = [...new Set([...words, ...(options.programs ?? [])])].flatMap(
    (word) => which({ variables: { PATH } }, word) ?? [],
  );
  const scripts = options.allowed.filter((path) => /\.[cm]?[jt]s$/.test(path));
  const installed = [
    ...[command.program, ...programs].flatMap((program) => installationOf(program, PATH)),
    ...scripts.flatMap(packagesOf),
    ...(options.installed ?? []),
    ...CERTIFICATES.flatMap((name) => command.env[name] ?? []),
  ];
  const access = {
    allowed: options.allowed,
    installed: [...new Set(installed)],
    private: [...privatePlaces(given), ...(options.private ?? [])],
  };
  return {
    backend,
    async enter({ program, args, env }, { folder, temp, cwd = folder }) {
      const own = { HOME: join(temp, "home"), TMPDIR: join(temp, "tmp") };
      await Promise.all(Object.values(own).map((path) => mkdir(path, { recursive: true })));
      // A value that the user chose for the command stays.
      const variables = Object.fromEntries(
        Object.entries(own).filter(([name]) => [undefined, given.host.variables[name]].includes(env[name])),
      );
      const datasets = [...(options.datasets ?? []), ...(await announcedDatasets())];
      const { limits, hidden } = settings;
      const plan = { backends: [backend], limits, hidden, bwrap, folder, temp };
      const launcher = launcherArguments("enter", { ...plan, command: { ...access, cwd, datasets, variables } });
      // With -E, the command's own PYTHONPATH does not reach the launcher.
      return { program: python, args: ["-E", ...launcher, program, ...args], env };
    },
    adviceOn: (output) => adviceOn(output, [...access.allowed, ...access.installed], access.private),
  };
}

/** The values of `--allow`, checked. */
export function allowedPaths(given: readonly string[], home: string, folder = "."): string[] {
  return given.map((text) => {
    const path = text.startsWith("~") ? absolutePath(text, home) : resolve(folder, text);
    if (!text || !existsSync(path)) throw new UsageError(`--allow ${text}: there is no such file or folder.`);
    if (isSystemState(path)) throw new UsageError(`--allow ${text} would show other processes. Name a smaller folder.`);
    return path;
  });
}

/** The files and folders that these words name by an absolute path, as in `/a`, `--flag=/a` or `/a:/b`. */
export function pathsNamedIn(words: readonly string[]): string[] {
  const candidates = words.map((word) => word.replace(/^[\w-]+=/, "")).flatMap((text) => [text, ...text.split(":")]);
  const paths = candidates.filter((text) => isAbsolute(text) && existsSync(text)).map((text) => resolve(text));
  return [...new Set(paths)].filter((path) => !isSystemState(path));
}

function isSystemState(path: string): boolean {
  return /^\/((proc|sys|dev)(\/|$)|$)/.test(path);
}

function privatePlaces(settings: PurpleSettings): string[] {
  const { hubCache, webCache, memory, host } = settings;
  const ours = ["practice", "assets/shop"].map(packagePath);
  const places = [hubHome(settings), "~/.cache/huggingface", hubCache, webCache, memory, host.variables.GAIA_ENV_FILE];
  return [...ours, ...places.flatMap((place) => (place ? absolutePath(place, host.home) : []))];
}

function adviceOn(output: string, readable: string[], hidden: string[]): string | undefined {
  const isIn = (folders: string[], path: string): boolean =>
    folders.some((folder) => !relative(folder, path).startsWith(".."));
  const lines = output.split("\n").filter((line) => DENIAL.test(line));
  const named = lines.flatMap((line) => line.match(/(?<![\w./])\/[^\s'"`:,()]+/g) ?? []);
  // What exists out here, and is no program that only reports the error, was out of the command's reach.
  const path = named.findLast((each) => existsSync(each) && !/^\/(usr\/)?s?bin\//.test(each));
  if (path && isIn([...readable, ...hidden], path) && statSync(path).isFile()) {
    return `The command is confined: it cannot change ${path}, nor read it if it belongs to a dataset, a run or your keys. Only --unconfined lifts that.`;
  }
  if (path)
    return `The command is confined. If it must read ${path}, add --allow ${path} (datasets, runs and .env files stay hidden).`;
  if (MISSING_MODULE.test(output))
    return "The command is confined. If that module is your own, add --allow with its folder.";
  return /read-only file system|EROFS|permission denied|EACCES/i.test(output)
    ? "The command is confined, and can write only in its own home and temporary folder, and in a task's folder. --unconfined lifts that."
    : undefined;
}
