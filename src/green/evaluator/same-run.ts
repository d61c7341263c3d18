import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../../core/contract/errors.js";
import type { RunEnvironment, StoredRun, TaskRecord } from "../store/records.js";

/** One score must come from one agent on one set of tasks, so a resume under any other is refused. */
export function refuseChangedRun(stored: StoredRun, now: RunEnvironment, tasks: TaskRecord[]): void {
  const identity = ({ settings, dataset, agent }: RunEnvironment): unknown => {
    const { max_cost: _, ...fixed } = settings;
    // The reason why a tool is off may be worded anew. Which tools are on is in `tools`.
    const profile = agent.profile && { ...agent.profile, tools_off: {} };
    const card = agent.card && { name: agent.card.name, version: agent.card.version };
    return JSON.parse(
      JSON.stringify({ ...fixed, dataset_revision: dataset.revision, agent: { url: agent.url, ...card, ...profile } }),
    );
  };
  const changes = differences(identity(stored.environment), identity(now), "");
  if (!isDeepStrictEqual(stored.tasks, tasks)) changes.push("the dataset's tasks have changed");
  if (changes.length > 0) throw refusal(stored.dir, changes);
}

export function refusal(dir: string, changes: string[]): UsageError {
  return new UsageError(`Cannot resume ${dir}: ${changes.join("; ")}. Undo that, or start a new run.`);
}

function differences(was: unknown, is: unknown, path: string): string[] {
  if (isDeepStrictEqual(was, is)) return [];
  if (!isRecord(was) || !isRecord(is))
    return [`${path} was ${JSON.stringify(was ?? null)} and is now ${JSON.stringify(is ?? null)}`];
  const keys = new Set([...Object.keys(was), ...Object.keys(is)]);
  return [...keys].flatMap((key) => differences(was[key], is[key], path ? `${path}.${key}` : key));
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
