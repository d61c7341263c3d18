import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { GaiaError } from "../../../core/contract/errors.js";
import { packagePath } from "../../../core/process/package.js";
import { decodeText } from "../../../core/text/decode.js";
import { maxFileBytes, readTaskFile, type ShopTask } from "./task-file.js";

/** The tasks of a file or of a folder of files; by default our own. */
export async function readShopTasks(path: string = packagePath("assets/shop/task.json")): Promise<ShopTask[]> {
  const tasks: ShopTask[] = [];
  for (const file of await taskFiles(path)) tasks.push(...(await readTaskFile(file)));
  if (tasks.length === 0) throw new GaiaError(`${path} holds no shop task: no *.json file and no */task.json.`);
  const seen = new Set<string>();
  for (const { id } of tasks) {
    if (seen.has(id)) throw new GaiaError(`Two shop tasks in ${path} have the id ${id}. Give each an "id" of its own.`);
    seen.add(id);
  }
  return tasks;
}

/** Tells shop tasks from GAIA's format. It does not parse, so that a broken task file gets the shop's own error. */
export async function isShopDataset(path: string): Promise<boolean> {
  // A task in GAIA's format may well have a list of products attached.
  const names = await readdir(path).catch(() => []);
  if (names.some((name) => /^metadata\./i.test(name))) return false;
  for (const file of (await taskFiles(path).catch(() => [])).slice(0, 20)) {
    const size = (await stat(file).catch(() => undefined))?.size ?? Infinity;
    if (size > maxFileBytes || /\.(jsonl|parquet|csv)$/i.test(file)) continue;
    const content = decodeText(await readFile(file).catch(() => Buffer.alloc(0)));
    if (/(?<!\\)"(ground_truth_cart"\s*:|products"\s*:\s*\[)/.test(content)) return true;
  }
  return false;
}

async function taskFiles(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => !name.startsWith("."));
  const files: string[] = [];
  for (const name of names.sort(new Intl.Collator("en", { numeric: true }).compare)) {
    const file = /\.json$/i.test(name) ? join(path, name) : join(path, name, "task.json");
    if ((await stat(file).catch(() => undefined))?.isFile()) files.push(file);
  }
  return files;
}
