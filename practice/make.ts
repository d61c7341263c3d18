/**
 * Writes the practice set from the modules in `tasks/`.
 * Usage: npm run practice -- [--out FOLDER] [--only 10,20]
 */
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { idOf, type PracticeTask, type TaskModule } from "./task.js";

async function loadTasks(prefixes: string[]): Promise<PracticeTask[]> {
  const names = readdirSync(new URL("tasks", import.meta.url))
    .filter((name) => /^\d\d-.+\.ts$/.test(name) && prefixes.some((prefix) => name.startsWith(prefix)))
    .sort();
  const tasks: PracticeTask[] = [];
  for (const name of names) {
    const module: TaskModule = await import(new URL(`tasks/${name}`, import.meta.url).href);
    tasks.push(...(await module.tasks()));
  }
  const repeated = tasks.find(({ key }, at) => tasks.findIndex((other) => other.key === key) < at);
  if (repeated) throw new Error(`Two tasks have the key ${repeated.key}.`);
  return tasks;
}

function fileNameOf(task: PracticeTask): string {
  return task.file ? `${idOf(task)}.${task.file.extension}` : "";
}

function rowOf(task: PracticeTask): object {
  const numbered = (items: string[]): string => items.map((item, at) => `${at + 1}. ${item}`).join("\n");
  return {
    task_id: idOf(task),
    Question: task.question,
    Level: task.level,
    "Final answer": String(task.answer),
    file_name: fileNameOf(task),
    "Annotator Metadata": {
      Steps: numbered(task.steps),
      "Number of steps": String(task.steps.length),
      Tools: numbered(task.tools),
      "Number of tools": String(task.tools.length),
    },
  };
}

const { values } = parseArgs({ options: { out: { type: "string" }, only: { type: "string" } } });
const tasks = await loadTasks(values.only?.split(",") ?? [""]);
const folder = values.out ?? fileURLToPath(new URL("2023/validation", import.meta.url));
if (values.out === undefined) rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
for (const task of tasks) if (task.file) writeFileSync(join(folder, fileNameOf(task)), task.file.content);
writeFileSync(join(folder, "metadata.jsonl"), tasks.map((task) => `${JSON.stringify(rowOf(task))}\n`).join(""));
console.log(`Wrote ${tasks.length} tasks to ${folder}`);
