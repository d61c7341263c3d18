import { existsSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { countBy, groupBy, omit, pick, pickBy } from "es-toolkit";
import { UsageError } from "../../core/contract/errors.js";
import type { Prices } from "../../core/contract/prices.js";
import type { AgentProfile, ModelInfo } from "../../core/contract/profile.js";
import { usageOf } from "../../core/contract/usage.js";
import { isRecord } from "../../core/text/json.js";
import { whyNotRestorable } from "../benchmarks/index.js";
import { isSameRevision } from "../benchmarks/revision.js";
import type { RunWriter } from "../store/folder.js";
import {
  attemptIds,
  attemptKey,
  latestSetup,
  paidAttempts,
  type RunEnvironment,
  type Setup,
  type TaskRecord,
  uncountedUsage,
} from "../store/records.js";
import { readAllTraces, tracePath } from "../store/traces.js";
import { priced } from "./attempt.js";

/** Facts that a profile has only when a setting asks for them, so a new one is a changed setting. */
const OPT_IN_FACT = /^(task_max_|memory$)/;
/** Facts that follow from our own code and defaults. */
const DERIVED_FACTS = ["team", "vote_seeds", "vote_temperature"];
const USER_SAMPLING = ["temperature", "top_p", "top_k", "seed"];

/**
 * One score must come from one agent on one set of tasks, so a resume under any other is refused. The exception is a
 * new version of our own agent, which the user cannot undo: the run goes on, and says so.
 */
export function continueRun(
  writer: RunWriter,
  now: RunEnvironment,
  tasks: TaskRecord[],
  prices: Prices | undefined,
  tell: (text: string) => void,
): void {
  const stored = writer.current();
  const was = latestSetup(stored.environment);
  const agentChanges = differences(agentIdentity(was, now), agentIdentity(now, was));
  const upgraded = was.product.version !== now.product.version && [was, now].every(shipsWithUs);
  const refused = [
    ...differences(omit(stored.environment.settings, ["max_cost"]), omit(now.settings, ["max_cost"])),
    ...changedDataset(stored.environment.dataset.revision, now.dataset.revision),
    ...(upgraded ? [...changedChoices(was, now), ...editedFiles(stored.environment)] : agentChanges),
  ];
  // A stored task may lack its file's hash, which the dataset's revision covers.
  const [before, after] = [stored.tasks, tasks].map((all) => all.map((task) => omit(task, ["file_hash"])));
  if (!isDeepStrictEqual(before, after)) refused.push("the dataset's tasks have changed");
  if (refused.length > 0) throw refusal(stored.dir, refused);
  const left = tasks.length * now.settings.repeat - stored.rows.length;
  if (upgraded && (left > 0 || stored.rows.some(({ status }) => status === "error"))) {
    const { started_at: at, product, agent } = now;
    const upgrade = { at, attempts_before: stored.rows.length, product, agent, changes: agentChanges };
    writer.environment.upgrades = [...(writer.environment.upgrades ?? []), upgrade];
    writer.saveEnvironment();
    const versions = `This run began with version ${was.product.version} of the agent, and version ${product.version} does the rest`;
    tell([`${versions}, so its score mixes the two.`, ...agentChanges].join("\n  "));
  }
  recordKilledAttempts(writer, prices);
  const reason = whyNotRestorable(now);
  const fate = reason ? `start again: ${reason}` : "go on from their stored steps";
  if (left > 0) tell(`Attempts that were under way ${fate}.`);
}

export function refusal(dir: string, changes: string[]): UsageError {
  return new UsageError(`Cannot resume ${dir}: ${changes.join("; ")}. Undo that, or start a new run.`);
}

function changedDataset(was: string | null, now: string | null): string[] {
  if (isSameRevision(was, now)) return [];
  const isInFiles = was?.split("+")[0] === now?.split("+")[0];
  return differences(was, now, isInFiles ? "an attachment has changed: dataset_revision" : "dataset_revision");
}

function agentIdentity({ agent: { url, card, profile, adapted } }: Setup, other: Setup): object {
  const model = adapted?.requested ?? profile?.model;
  // The reason why a tool is off may be worded anew. Which tools are on is in `tools`.
  const fixed = { ...profile, model: model && modelIdentity(model, other), tools_off: undefined };
  return { agent: { url, name: card?.name, version: card?.version, ...fixed } };
}

/** A window that was only guessed, then or now, says nothing about the model, and nor does a limit that follows from it. */
function modelIdentity({ shutdown_date: _, window_guessed, ...model }: ModelInfo, other: Setup): object {
  if (!window_guessed && !other.agent.profile?.model?.window_guessed) return model;
  return { ...model, window: undefined, sampling: { ...model.sampling, max_tokens: undefined } };
}

/** Our services put the package's version on their cards. Workers have no card. */
function shipsWithUs({ agent, product }: Setup): boolean {
  return agent.kind !== "remote" || agent.card?.version === product.version;
}

/** What differs among the things that the user chose. A new version may change defaults and add tools and facts. */
function changedChoices(was: Setup, now: Setup): string[] {
  const old = was.agent.profile;
  const isChosen = (_: unknown, fact: string): boolean =>
    OPT_IN_FACT.test(fact) || (fact in (old?.facts ?? {}) && !DERIVED_FACTS.includes(fact));
  const choicesIn = (profile: AgentProfile | null): object => ({
    strategy: profile?.strategy,
    model: {
      name: profile?.model?.name,
      // A launch starts our executor with the sampling that the run stored. Any other agent is started by hand.
      sampling: was.agent.kind !== "executor" && pick(profile?.model?.sampling ?? {}, USER_SAMPLING),
    },
    tools: old?.tools.filter((name) => profile?.tools.includes(name)),
    facts: pickBy(profile?.facts ?? {}, isChosen),
  });
  return differences(choicesIn(old), choicesIn(now.agent.profile), "agent");
}

/** `prompt_hash` covers our tool schemas too, so across versions it cannot tell whether the user's prompt is the same. */
function editedFiles({ agent, started_at }: RunEnvironment): string[] {
  return [agent.settings.GAIA_SYSTEM_PROMPT, agent.settings.GAIA_CONFIG]
    .filter((path) => path && (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > Date.parse(started_at))
    .map((path) => `${path} was modified after the run began at ${started_at}`);
}

function differences(was: unknown, is: unknown, path = ""): string[] {
  if (isDeepStrictEqual(was ?? null, is ?? null)) return [];
  if (!isRecord(was) || !isRecord(is))
    return [`${path} was ${JSON.stringify(was ?? null)} and is now ${JSON.stringify(is ?? null)}`];
  const keys = new Set([...Object.keys(was), ...Object.keys(is)]);
  return [...keys].flatMap((key) => differences(was[key], is[key], path ? `${path}.${key}` : key));
}

/** An attempt that was killed has no row, but its trace holds what it used. That is added to the unscored attempts. */
function recordKilledAttempts(writer: RunWriter, prices: Prices | undefined): void {
  const run = writer.current();
  const { settings, probed } = run.environment;
  const tries = countBy([...run.rows, ...run.superseded], attemptKey);
  const paid = groupBy(paidAttempts(run), attemptKey);
  for (const id of attemptIds(run.tasks, settings.repeat + (probed ? 1 : 0))) {
    if (!existsSync(tracePath(run.dir, id, tries[attemptKey(id)] ?? 0))) continue;
    const events = readAllTraces(run.dir, id);
    const traced = priced(usageOf(events), prices);
    const usage = traced && uncountedUsage(traced, paid[attemptKey(id)] ?? []);
    if (!usage?.steps && !usage?.prompt_tokens && !usage?.cost) continue;
    const times = { started_at: new Date(events.at(-1)?.at ?? Date.now()).toISOString(), elapsed_time: 0 };
    writer.recordUnscored({ ...id, cause: "interrupted", error: "Its process was killed.", usage, ...times });
  }
}
