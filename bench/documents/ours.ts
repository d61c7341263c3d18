import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { openAttempt } from "../../src/core/attempt/context.js";
import type { ToolContext } from "../../src/core/contract/tool.js";
import { type PurpleSettings, readPurpleSettings } from "../../src/core/settings/settings.js";
import { type FileView, openReader } from "../../src/purple/tools/files/reader.js";
import { openWorkspace } from "../../src/purple/tools/workspace.js";
import { median } from "../median.js";

export interface Timing {
  /** Each file's median. */
  seconds: Record<string, number>;
  texts: Record<string, string>;
  /** CPU seconds for one pass over the set. Null where the system does not tell a child's. */
  cpu: number | null;
}

/** No keys, so that nothing leaves the machine. */
const settings = (): PurpleSettings => readPurpleSettings({ PATH: process.env.PATH });

async function contextFor(paths: string[]): Promise<ToolContext> {
  const files = paths.map((path) => ({ name: basename(path), mediaType: "", bytes: readFileSync(path) }));
  const workspace = await openWorkspace(files);
  const question = { text: "", files, limits: {} };
  return { question, workspace, maxChars: 12_000, ...openAttempt() };
}

/** Whole conversions, with the trip to the parsing process and back, and with nothing kept between them. */
export async function timeOurs(paths: string[], warmUps: number, rounds: number): Promise<Timing> {
  const reader = openReader(settings(), { vision: false });
  const context = await contextFor(paths);
  const times = new Map(context.question.files.map((file) => [file, [] as number[]]));
  const texts: Record<string, string> = {};
  let before: Used | null = null;
  for (let turn = 0; turn < warmUps + rounds; turn++) {
    if (turn === warmUps) before = used();
    for (const [file, taken] of times) {
      const start = performance.now();
      texts[file.name] = (await reader.convert(file, context)).markdown;
      if (turn >= warmUps) taken.push((performance.now() - start) / 1000);
    }
  }
  const after = used();
  const seconds = Object.fromEntries([...times].map(([{ name }, taken]) => [name, median(taken)]));
  return { seconds, texts, cpu: before && after && (after.cpu - before.cpu) / rounds };
}

export interface FirstPage {
  seconds: number;
  /** For a search of the whole file afterwards. */
  searchSeconds: number;
  cpu: number | null;
  /** The peaks of this process and the parsing process, added. */
  megabytes: number | null;
}

/** Cold: the time includes starting the parsing process. Call it in a process that has read nothing else. */
export async function timeFirstPage(path: string): Promise<FirstPage> {
  const context = await contextFor([path]);
  const before = used();
  const start = performance.now();
  const reader = openReader(settings(), { vision: false });
  const { text } = await reader.read(basename(path), {}, context);
  const shown = performance.now();
  const after = used();
  if (!text.includes("page=2")) throw new Error(`No first page of ${path}: ${text.slice(0, 200)}`);
  await reader.read(basename(path), { find: "harbour lantern meadow" }, context);
  return {
    seconds: (shown - start) / 1000,
    searchSeconds: (performance.now() - shown) / 1000,
    cpu: before && after && after.cpu - before.cpu,
    megabytes: used()?.megabytes ?? null,
  };
}

export interface ColdRead {
  seconds: number;
  cpu: number | null;
}

/** Cold, as above. The result must hold `expected`. */
export async function timeView(path: string, view: FileView, expected: string): Promise<ColdRead> {
  const context = { ...(await contextFor([path])), maxChars: 24_000 };
  const [before, start] = [used(), performance.now()];
  const { text } = await openReader(settings(), { vision: true }).read(basename(path), view, context);
  const [seconds, after] = [(performance.now() - start) / 1000, used()];
  if (!text.includes(expected)) throw new Error(`No "${expected}" in: ${text.slice(0, 200)}`);
  return { seconds, cpu: before && after && after.cpu - before.cpu };
}

interface Used {
  cpu: number;
  megabytes: number;
}

/** What this process and its children have used so far. Only Linux tells. */
function used(): Used | null {
  if (process.platform !== "linux") return null;
  const total = { cpu: 0, megabytes: 0 };
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ").map(Number) ?? [];
      if (Number(pid) !== process.pid && stat[1] !== process.pid) continue;
      total.cpu += ((stat[11] ?? 0) + (stat[12] ?? 0)) / 100;
      total.megabytes += Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
    } catch {
      // That process has just ended.
    }
  }
  return total;
}
