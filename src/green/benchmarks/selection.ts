import { createHash } from "node:crypto";
import querystring from "node:querystring";
import type { BenchmarkTask } from "../../core/contract/benchmark.js";
import { UsageError } from "../../core/contract/errors.js";
import type { EvalConfig } from "../../core/contract/request.js";

type Selector = Pick<EvalConfig, "level" | "task_ids" | "sample" | "num_instances" | "shard_index" | "num_shards">;

/** The named tasks, each once; then a `sample` and the first `num_instances` of them; then every `num_shards`-th from `shard_index`. */
export function selectTasks(tasks: readonly BenchmarkTask[], selector: Selector): BenchmarkTask[] {
  const scope = selector.level === null ? "the dataset" : `level ${selector.level}`;
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const named = selector.task_ids?.flatMap((token) => atPositions(tasks, token, scope) ?? withId(byId, token, scope));
  const chosen = sampleOf([...new Set(named ?? tasks)], selector.sample).slice(0, selector.num_instances);
  if (tasks.length === 0) throw new UsageError(`No tasks are selected: ${scope} has none.`);
  if (chosen.length === 0) throw new UsageError("No tasks are selected: the list of task ids is empty.");
  return chosen.filter((_, index) => index % selector.num_shards === selector.shard_index);
}

/** Each level gets its share, by largest remainder. A task's lot is the hash of its id, so every run draws the same. */
function sampleOf(tasks: BenchmarkTask[], size = Infinity): BenchmarkTask[] {
  if (size >= tasks.length) return tasks;
  const drawn = tasks
    .map((task) => ({ task, lot: createHash("sha256").update(task.id).digest("hex") }))
    .sort((a, b) => (a.lot < b.lot ? -1 : 1));
  const claims = [1, 2, 3].flatMap((level) => {
    const ofLevel = drawn.filter(({ task }) => task.level === level);
    return ofLevel.map(({ task }, rank) => ({ task, shareLeft: (size * ofLevel.length) / tasks.length - rank }));
  });
  const best = claims.sort((a, b) => b.shareLeft - a.shareLeft).slice(0, size);
  const chosen = new Set(best.map(({ task }) => task));
  return tasks.filter((task) => chosen.has(task));
}

function atPositions(tasks: readonly BenchmarkTask[], token: string, scope: string): BenchmarkTask[] | undefined {
  const match = /^(\d{1,7})(?:-(\d{1,7}))?$/.exec(token);
  if (!match) return undefined;
  const [first, last] = [Number(match[1]), Number(match[2] ?? match[1])];
  if (first > last) throw new UsageError(`The range ${token} runs backwards. Write ${last}-${first}.`);
  if (last >= tasks.length) {
    const extent = tasks.length === 0 ? "no tasks" : `${tasks.length} tasks, at positions 0 to ${tasks.length - 1}`;
    throw new UsageError(`Position ${last} is past the end: ${scope} has ${extent}.`);
  }
  return tasks.slice(first, last + 1);
}

/** `id:` marks an id that would otherwise read as a position. */
function withId(byId: ReadonlyMap<string, BenchmarkTask>, token: string, scope: string): BenchmarkTask {
  const id = token.startsWith("id:") ? querystring.unescape(token.slice(3)) : token;
  const exact = byId.get(token) ?? byId.get(id);
  if (exact) return exact;
  const matches = [...byId.values()].filter((task) => task.id.toLowerCase().startsWith(id.toLowerCase()));
  if (matches.length === 1 && matches[0]) return matches[0];
  if (matches.length === 0) throw new UsageError(`No task in ${scope} has the id "${id}".`);
  throw new UsageError(`The id "${id}" is ambiguous: ${matches.length} tasks in ${scope} begin with it.`);
}

/** A token that selects exactly this task, even if its id holds commas or looks like a position. */
export function tokenFor(id: string): string {
  return /^\d{1,7}(-\d{1,7})?$|[,\s]/.test(id) ? `id:${encodeURIComponent(id)}` : id;
}
