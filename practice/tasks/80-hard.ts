/** Level 3 tasks for strong models. Each has a reference sequence of tool calls, which `practice/replay.ts` plays. */
import { chainTasks } from "./hard/chains.js";
import { apiTasks, crawlTasks } from "./hard/code-tasks.js";
import { pictureTasks, videoTasks } from "./hard/eye-tasks.js";
import type { HardTask } from "./hard/task.js";

export function tasks(): HardTask[] {
  return [...apiTasks(), ...crawlTasks(), ...pictureTasks(), ...videoTasks(), ...chainTasks()];
}
