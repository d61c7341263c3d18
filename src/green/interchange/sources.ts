import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "es-toolkit";
import { isRunFolder, readRun } from "../store/reader.js";
import type { StoredRun } from "../store/records.js";
import { readAtomicMatrix } from "./atomic-agent.js";

const namesForTheFolder = ["matrix.jsonl", "summary.json", "environment.json", "report.html"];

/** The run folder that a path means: itself, or the folder of one of a run's own files. Else undefined. */
export function runFolderAt(path: string): string | undefined {
  if (isRunFolder(path)) return path;
  return namesForTheFolder.includes(basename(path)) && isRunFolder(dirname(path)) ? dirname(path) : undefined;
}

export function readNamedRun(path: string): StoredRun {
  return readRun(runFolderAt(path) ?? path);
}

/** What a person names on the command line: run folders, and atomic-agent's `matrix.jsonl` or its folder. */
export function readRuns(paths: readonly string[]): StoredRun[] {
  return paths.flatMap((path) => {
    const folder = runFolderAt(path);
    const matrix = folder ? undefined : [path, join(path, "matrix.jsonl")].find(isFile);
    return matrix ? readAtomicMatrix(matrix) : [readRun(folder ?? path)];
  });
}

export function isFile(path: string): boolean {
  return attempt(() => statSync(path))[1]?.isDirectory() === false;
}
