import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { GaiaError } from "../../core/contract/errors.js";
import { writeJson } from "./files.js";
import { parseStrictly, readBytes } from "./reader.js";
import type { StoredRun } from "./records.js";

export const SWEEP_FORMAT_VERSION = 1;
const SWEEP_FILE = "sweep.json";

/** `sweep.json`. Each cell is an ordinary run folder beside it, which holds that cell's settings. */
const sweepSchema = z.object({
  format_version: z.literal(SWEEP_FORMAT_VERSION, "it was written by a newer version of gaia-agentbeats"),
  max_cost: z.number().nullable(),
  /** `values` are names to show: never a whole path, and never a URL's password. */
  factors: z.array(z.object({ flag: z.string(), values: z.array(z.string()) })),
  /** `levels` has an index into each factor's values. */
  cells: z.array(z.object({ folder: z.string().regex(/^\w[\w.-]*$/), levels: z.array(z.int().nonnegative()) })),
});
export type SweepRecord = z.infer<typeof sweepSchema>;

export interface StoredSweep extends SweepRecord {
  dir: string;
  /** In the order of `cells`. */
  runs: StoredRun[];
}

export function isSweepFolder(dir: string): boolean {
  return existsSync(join(dir, SWEEP_FILE));
}

export function writeSweep(dir: string, record: SweepRecord): void {
  writeJson(join(dir, SWEEP_FILE), record);
}

export function readSweepRecord(dir: string): SweepRecord {
  if (!isSweepFolder(dir))
    throw new GaiaError(
      `${dir} holds no sweep: it has no ${SWEEP_FILE}. A sweep that was stopped while it set up has spent nothing: run its command again.`,
    );
  const path = join(dir, SWEEP_FILE);
  return parseStrictly(sweepSchema, readBytes(path).toString(), (problem) => `Cannot read ${path}: ${problem}.`);
}

/** Such as `model=a, system-prompt=p1.txt`. */
export function cellName(factors: SweepRecord["factors"], levels: readonly number[]): string {
  return factors.map(({ flag, values }, at) => `${flag}=${values[levels[at] ?? 0]}`).join(", ");
}
