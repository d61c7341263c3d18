import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "./files.js";

export const taskId = (index) => `${String(index).padStart(8, "a")}-1111-2222-3333-444444444444`;

/** A folder of invented tasks. Task `i` asks "Question i?" and its gold is `gold-i`. `change(i)` overrides fields. */
export function dataset(count, change = () => ({}), files = {}) {
  const folder = tempFolder();
  const rows = Array.from({ length: count }, (_, index) => ({
    task_id: taskId(index),
    Question: `Question ${index}?`,
    Level: 1,
    "Final answer": `gold-${index}`,
    file_name: "",
    "Annotator Metadata": { Steps: `secret-steps-${index}` },
    ...change(index),
  }));
  writeFileSync(join(folder, "metadata.jsonl"), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

export function indexIn(text) {
  return Number(/Question (\d+)\?/.exec(text)[1]);
}

export function rightAnswer(text) {
  return `<answer>gold-${indexIn(text)}</answer>`;
}
