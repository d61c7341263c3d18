import type { Level } from "./benchmark.js";
import { UsageError } from "./errors.js";

/** A level as people and other teams' scenarios write it: `2`, `"l2"`, `"Level 2"`. All levels is null. */
export function parseLevel(given: string | number): Level | null {
  const text = String(given).trim().toLowerCase();
  if (text === "all") return null;
  const digit = /^(?:l|level[ _]?)?([123])(?:\.0+)?$/.exec(text)?.[1];
  if (!digit) throw new UsageError(`There is no level "${given}". The level must be 1, 2, 3 or all.`);
  return Number(digit) as Level;
}
