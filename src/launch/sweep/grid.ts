import { basename } from "node:path";
import { UsageError } from "../../core/contract/errors.js";
import { publicUrl } from "../../core/settings/secrets.js";
import { withoutFolders } from "../../green/analysis/publish.js";
import type { SweepRecord } from "../../green/store/sweep.js";
import type { LaunchOptions } from "../options.js";

/** One `--vary`. */
export interface Factor {
  /** Without its dashes. */
  flag: string;
  /** `typed` is the value as written, and empty for the flag's default. `options` are what it adds to a launch. */
  values: { typed: string; options: LaunchOptions; name?: string | undefined }[];
}

/** Every cell keeps a process of its own for the whole sweep. */
const MAX_CELLS = 64;

/** Every combination of the factors' values. The last factor changes fastest. */
export function gridOf(factors: readonly Factor[]): Pick<SweepRecord, "factors" | "cells"> {
  const count = factors.reduce((product, { values }) => product * values.length, 1);
  if (count > MAX_CELLS) throw new UsageError(`--vary makes ${count} cells, and a sweep takes at most ${MAX_CELLS}.`);
  const named = factors.map(({ flag, values }) => ({ flag, values: namesOf(values) }));
  const combinations = factors.reduce<number[][]>(
    (heads, { values }) => heads.flatMap((head) => values.map((_, level) => [...head, level])),
    [[]],
  );
  const cells = combinations.map((levels, at) => {
    const words = named.map(({ values }, factor) => values[levels[factor] ?? 0]?.replace(/[^\w.]+/g, "-").slice(-30));
    return { folder: [String(at + 1).padStart(2, "0"), ...words].join("_").replace(/\.$/, "-"), levels };
  });
  return { factors: named, cells };
}

/** Short, and without a password. Values that would read alike are numbered. */
function namesOf(values: Factor["values"]): string[] {
  const short = (value: string): string => {
    if (/^\w+:\/\//.test(value) && URL.canParse(value)) return publicUrl(value);
    return /\.(txt|md|[cm]?[jt]s)$/i.test(value) ? basename(value) : withoutFolders(value) || "default";
  };
  const names = values.map(({ typed, name }) => name ?? short(typed));
  return names.map((name, at) => (names.indexOf(name) === names.lastIndexOf(name) ? name : `${name} (${at + 1})`));
}
