import { posix, resolve } from "node:path";
import { GaiaError } from "../../core/contract/errors.js";
import { isSweepFolder, readSweepRecord } from "../../green/store/sweep.js";
import type { Analysis } from "../analysis.js";
import type { ListedRun, ListPage, SweepData } from "../data.js";
import { stateOf, sweepData } from "../page-data.js";
import type { Catalog } from "./catalog.js";

/** By name. A text says why the run cannot be read. */
type Found = Map<string, Analysis | string>;

export function listPage(catalog: Catalog): ListPage {
  const { root } = catalog;
  const found: Found = new Map(
    [...catalog.folders()].map(([name, dir]) => [name, orMessage(() => catalog.analyse(dir, 0, false))]),
  );
  const folders = [...new Set([...found.keys()].map(posix.dirname))].filter((name) =>
    isSweepFolder(resolve(root, name)),
  );
  const startOf = (run: Analysis | string | undefined): string =>
    typeof run === "object" ? run.run.environment.started_at : "";
  // A sweep's cells start together, so they stand in the order of their folders.
  const cells = [...found].filter(([name]) => folders.includes(posix.dirname(name)));
  const sweepStarts = new Map(cells.map(([name, run]) => [posix.dirname(name), startOf(run)]));
  const keyOf = (name: string): string => `${sweepStarts.get(posix.dirname(name)) ?? startOf(found.get(name))} ${name}`;
  const runs = [...found]
    .sort(([a], [b]) => (keyOf(a) < keyOf(b) ? 1 : -1))
    .map(([name, run]) => ({ name, run: listed(run) }));
  const sweeps = folders.flatMap<SweepData | string>((name) =>
    orMessage(() => sweepIn(name, resolve(root, name), found)),
  );
  return { kind: "list", root, isSweep: isSweepFolder(root), runs, sweeps };
}

function listed(analysis: Analysis | string): ListedRun["run"] {
  if (typeof analysis === "string") return analysis;
  const { label, started_at: startedAt, agent } = analysis.run.environment;
  const { result } = analysis;
  const name = result.model ?? agent.card?.name ?? "not recorded";
  return { label, startedAt, result, state: stateOf([analysis]), agent: name };
}

/** One that lacks a cell is shown only as its runs. */
function sweepIn(name: string, dir: string, found: Found): SweepData[] {
  const record = readSweepRecord(dir);
  const runs = record.cells.map(({ folder }) => posix.join(name, folder));
  const cells = runs.map((run) => found.get(run)).filter((analysis) => typeof analysis === "object");
  return cells.length < runs.length ? [] : [{ ...sweepData({ ...record, dir, runs: [] }, cells, false), runs }];
}

function orMessage<T>(read: () => T): T | string {
  try {
    return read();
  } catch (error) {
    if (error instanceof GaiaError) return error.message;
    throw error;
  }
}
