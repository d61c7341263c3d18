import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

export interface PracticeFile {
  /** Without the dot. As in GAIA, the file is named after its task's id. */
  extension: string;
  content: string | Uint8Array;
}

export interface PracticeTask {
  /** Unique in the whole set, such as `ferry-fares`. The task's id is made from it, so never change one. */
  key: string;
  level: 1 | 2 | 3;
  question: string;
  /** Computed from the data that also makes the file. Round a fraction as the question says. */
  answer: string | number | bigint;
  /** The worked solution, a step an item. */
  steps: string[];
  /** The tools that the solution uses, such as `read_file`. */
  tools: string[];
  file?: PracticeFile;
}

/** A module `tasks/NN-name.ts`. It must give the same tasks and the same bytes on every run. */
export interface TaskModule {
  tasks(): PracticeTask[] | Promise<PracticeTask[]>;
}

/** A file that is kept in `practice/files/`, because the program that wrote it is not at hand or not repeatable. */
export function storedFile(name: string): PracticeFile {
  const content = readFileSync(new URL(`files/${name}`, import.meta.url));
  return { extension: name.slice(name.lastIndexOf(".") + 1), content };
}

export function textFile(extension: string, lines: string[]): PracticeFile {
  return { extension, content: `${lines.join("\n")}\n` };
}

/** The columns are the first row's keys. No value may hold a comma, a quote or a line break. */
export function csvFile(rows: Record<string, string | number>[]): PracticeFile {
  return textFile("csv", [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)].map(String));
}

export function jsonFile(value: unknown): PracticeFile {
  return textFile("json", [JSON.stringify(value, null, 2)]);
}

export interface Dice {
  /** A whole number, both ends included. */
  between(min: number, max: number): number;
  pick<T>(items: readonly T[]): T;
}

/** Repeatable invented data, from the Park-Miller generator. */
export function dice(seed: number): Dice {
  let state = seed;
  const between = (min: number, max: number): number => {
    state = (state * 48_271) % 2_147_483_647;
    return min + (state % (max - min + 1));
  };
  return { between, pick: (items) => only(items.slice(between(0, items.length - 1)).slice(0, 1)) };
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

/** Fails unless there is exactly one item, so that no question has two right answers. */
export function only<T>(items: readonly T[]): T {
  if (items.length !== 1) throw new Error(`Expected exactly one item, found ${items.length}.`);
  return items[0] as T;
}

/** The item with the highest score. A tie fails. */
export function best<T>(items: readonly T[], score: (item: T) => number): T {
  const top = Math.max(...items.map(score));
  return only(items.filter((item) => score(item) === top));
}

/** Shaped like GAIA's ids, and stable while the task's key is. */
export function idOf(task: PracticeTask): string {
  const hex = createHash("sha256").update(`gaia-agentbeats practice ${task.key}`).digest("hex");
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}
