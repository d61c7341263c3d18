import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { sumBy } from "es-toolkit";
import { GaiaError, messageOf } from "../core/contract/errors.js";
import type { OnProgress } from "../core/contract/progress.js";
import { packagePath } from "../core/process/package.js";
import type { Environment } from "../core/settings/environment.js";
import { oneLine } from "../core/text/terminal-text.js";
import type { LlamaCpp } from "./llama.js";

interface InstallOptions {
  /** The Hub's cache folder. */
  cache: string;
  env: Environment;
  onProgress: OnProgress;
}

interface Lock {
  packages: Record<string, { version?: string; optional?: boolean; dependencies?: Record<string, string> }>;
}

/** The packages that each build adds to the CPU's, by their suffixes, and about what all of it takes on disk. */
const builds = {
  cpu: { suffixes: [""], megabytes: 85 },
  vulkan: { suffixes: ["", "-vulkan"], megabytes: 170 },
  cuda: { suffixes: ["", "-cuda", "-cuda-ext"], megabytes: 630 },
};
type Build = keyof typeof builds;

const SYSTEM_NAMES: Record<string, string> = { darwin: "mac", win32: "win" };
const MACHINE = `${SYSTEM_NAMES[process.platform] ?? process.platform}-${process.arch}`
  .replace(/arm$/, "armv7l")
  .replace("mac-arm64", "$&-metal");
/** Without a network, npm's own pauses would keep the user waiting for minutes. */
const INSTALL =
  "ci --omit=optional --ignore-scripts --no-audit --no-fund --loglevel=error --fetch-retry-mintimeout=500 --fetch-retry-maxtimeout=3000";
const ABANDONED_MS = 86_400_000;

/** npm's lock file for node-llama-cpp, with the checksum of every package. */
const readLock = (): Lock => JSON.parse(readFileSync(packagePath("assets/engine-lock.json"), "utf8"));

export function engineFolder(cache: string, build: Build = "cpu"): string {
  const version = readLock().packages["node_modules/node-llama-cpp"]?.version;
  return join(cache, "gaia-engine", `${version}-${MACHINE}-${build}`);
}

/** node-llama-cpp with the build of llama.cpp that this machine needs, fetched if it is not in the cache. */
export async function loadLlamaCpp(useGpu: boolean, options: InstallOptions): Promise<LlamaCpp> {
  const onCpu = await load("cpu", options);
  const [gpu] = useGpu && mayHaveGpu() ? await onCpu.getLlamaGpuTypes("supported") : [];
  if (gpu !== "cuda" && gpu !== "vulkan") return onCpu;
  return load(gpu, options).catch((error: unknown) => {
    options.onProgress({ type: "notice", text: `${messageOf(error)} Using the CPU. GAIA_MODEL_GPU=0 skips this.` });
    return onCpu;
  });
}

/** Vulkan's library alone says nothing, since Chromium and ffmpeg bring it to any server. */
function mayHaveGpu(): boolean {
  return (
    MACHINE === "win-x64" || (MACHINE === "linux-x64" && ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"].some(existsSync))
  );
}

async function load(build: Build, options: InstallOptions): Promise<LlamaCpp> {
  const folder = engineFolder(options.cache, build);
  if (!existsSync(folder)) await install(build, folder, options);
  return import(pathToFileURL(join(folder, "node_modules/node-llama-cpp/dist/index.js")).href);
}

/** The folder appears whole or not at all, so two processes may do this at once. */
async function install(build: Build, folder: string, { env, onProgress }: InstallOptions): Promise<void> {
  const lock = lockFor(build);
  await mkdir(dirname(folder), { recursive: true });
  await removeAbandoned(dirname(folder));
  const partial = await mkdtemp(`${folder}.partial-`);
  const [label, total] = [`llama.cpp (${build})`, builds[build].megabytes * 1e6];
  onProgress({ type: "notice", text: `Fetching ${label} with npm, once, to ${folder}` });
  let isRunning = true;
  const watcher = setInterval(async () => {
    const done = Math.min(await bytesIn(partial), total * 0.99);
    if (isRunning) onProgress({ type: "bytes", label, done, total });
  }, 1000);
  try {
    await writeFile(join(partial, "package.json"), JSON.stringify(lock.packages[""]));
    await writeFile(join(partial, "package-lock.json"), JSON.stringify(lock));
    // Asked where the user is, since a project's own .npmrc may name the registry.
    const npm_config_registry = await npm("config get registry", { env });
    await npm(INSTALL, { cwd: partial, env: { ...env, npm_config_registry } });
    await rename(partial, folder);
    onProgress({ type: "bytes", label, done: total, total });
  } catch (error) {
    if (!existsSync(folder)) throw new GaiaError(`Cannot fetch ${label} with npm: ${oneLine(messageOf(error), 500)}`);
  } finally {
    isRunning = false;
    clearInterval(watcher);
    await rm(partial, { recursive: true, force: true });
  }
}

/** Every build is an optional dependency of node-llama-cpp. This makes one required, so that npm can omit the rest. */
function lockFor(build: Build): Lock {
  const lock = readLock();
  for (const suffix of builds[build].suffixes) {
    const name = `@node-llama-cpp/${MACHINE}${suffix}`;
    const entry = lock.packages[`node_modules/${name}`];
    if (!entry) throw new GaiaError(`There is no build of llama.cpp for ${MACHINE}.`);
    delete entry.optional;
    Object.assign(lock.packages[""]?.dependencies ?? {}, { [name]: entry.version });
  }
  return lock;
}

async function npm(words: string, options: { cwd?: string; env: Environment }): Promise<string> {
  // On Windows npm is a script, which only a shell can run.
  const { stdout } = await promisify(execFile)(`npm ${words}`, { ...options, shell: true });
  return stdout.trim();
}

async function bytesIn(folder: string): Promise<number> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const files = await Promise.all(names.map((name) => stat(join(folder, name)).catch(() => undefined)));
  return sumBy(files, (file) => (file?.isFile() ? file.size : 0));
}

async function removeAbandoned(parent: string): Promise<void> {
  for (const name of (await readdir(parent)).filter((each) => each.includes(".partial-"))) {
    const { mtimeMs = Date.now() } = (await stat(join(parent, name)).catch(() => undefined)) ?? {};
    if (Date.now() - mtimeMs > ABANDONED_MS) await rm(join(parent, name), { recursive: true, force: true });
  }
}
