import { type ListTasksResponse, type Task, TaskState } from "@a2a-js/sdk";
import type { TaskStore } from "@a2a-js/sdk/server";
import { LRUCache } from "lru-cache";

export function isUnfinished(task: Pick<Task, "status">): boolean {
  const state = task.status?.state;
  return state === TaskState.TASK_STATE_SUBMITTED || state === TaskState.TASK_STATE_WORKING;
}

/** Keeps every running task, and the latest finished ones for callers that poll. The SDK's own store never evicts. */
export class BoundedTaskStore implements TaskStore {
  readonly #running = new Map<string, Task>();
  readonly #finished = new LRUCache<string, string>({
    max: 1000,
    maxSize: 32_000_000,
    sizeCalculation: (json) => json.length,
  });

  async save(task: Task): Promise<void> {
    // History would pile up with each progress message, and nothing here reads it.
    const kept = { ...task, history: [] };
    if (isUnfinished(task)) {
      this.#running.set(task.id, kept);
      return;
    }
    this.#running.delete(task.id);
    this.#finished.set(task.id, JSON.stringify(kept));
  }

  has(id: string): boolean {
    return this.#running.has(id) || this.#finished.has(id);
  }

  async load(id: string): Promise<Task | undefined> {
    const running = this.#running.get(id);
    if (running) return { ...running, artifacts: [...running.artifacts] };
    const finished = this.#finished.get(id);
    return finished === undefined ? undefined : JSON.parse(finished);
  }

  /** Lists nothing: tasks hold gated text, and only the caller that knows a task's id may see it. */
  async list(): Promise<ListTasksResponse> {
    return { tasks: [], nextPageToken: "", pageSize: 0, totalSize: 0 };
  }
}
