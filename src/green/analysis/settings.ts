import { mapKeys, pick } from "es-toolkit";
import type { Facts } from "../../core/contract/profile.js";
import { isSameRevision } from "../benchmarks/revision.js";
import type { RunEnvironment, StoredRun } from "../store/records.js";
import type { Setting } from "./comparison/types.js";

type Values = Record<string, string | number | boolean | null | undefined>;

/** Every recorded setting of the runs, flat, so that a new fact in a profile needs no change here. */
export function settingsOf(runs: readonly StoredRun[]): Setting[] {
  const tables = runs.map(valuesOf);
  return [...new Set(tables.flatMap(Object.keys))]
    .map((name) => ({ name, values: tables.map((table) => table[name]?.toString() ?? null) }))
    .filter(({ values }) => values.some((value) => value !== null));
}

/** A variable is left out where it only repeats what the agent reports, as `env.OPENAI_MODEL` does `model`. */
export function differencesOf(runs: readonly StoredRun[]): Setting[] {
  const all = settingsOf(runs).filter(differs);
  const repeats = ({ name, values }: Setting, other: Setting): boolean =>
    name.replace(/^(env|agent\.setting)\.(GAIA|OPENAI)_/, "").toLowerCase() === other.name.replace(/^.*\./, "") &&
    values.every((value, at) => value === null || value === other.values[at]);
  return all.filter((setting) => !all.some((other) => other !== setting && repeats(setting, other)));
}

export function differs({ name, values }: Setting): boolean {
  if (name === "dataset_revision") return values.some((one) => values.some((other) => !isSameRevision(one, other)));
  return new Set(values).size > 1;
}

function valuesOf({ environment, source }: StoredRun): Values {
  const { settings, dataset, agent, rerun, product, machine } = environment;
  if (source) return { agent: agent.card?.name, harness: source, scorer: settings.scorer };
  const selection = {
    dataset: settings.dataset,
    dataset_revision: dataset.revision,
    split: settings.split,
    level: settings.level ?? "all",
    shard: settings.num_shards > 1 ? `${settings.shard_index} of ${settings.num_shards}` : null,
    num_instances: settings.num_instances,
    sample: settings.sample,
    audit: settings.audit,
    rerun:
      rerun &&
      `only ${rerun.only}${rerun.confirm ? ", confirmed" : ""}${rerun.from_step ? `, from step ${rerun.from_step}` : ""}`,
    scorer: settings.scorer,
    judge_model: settings.judge_model,
    repeat: settings.repeat,
  };
  const commit = product.commit && product.commit.slice(0, 12) + (product.dirty ? " with local changes" : "");
  const harness = { harness: `gaia-agentbeats ${product.version}`, commit };
  if (agent.kind === "predictions") return { agent: "a predictions file", ...selection, ...harness };
  const limits = pick(settings, ["timeout", "max_steps", "concurrency", "max_cost"]);
  return { ...agentValues(agent), ...selection, ...limits, ...harness, ...prefixed("machine", machine) };
}

function agentValues({ kind, url, settings, card, profile }: RunEnvironment["agent"]): Values {
  const { name, sampling = {}, ...model } = profile?.model ?? {};
  const { model: statedModel, ...facts } = profile?.facts ?? {};
  const listed = (names: string[]): string | null => names.toSorted().join(", ") || null;
  const confinement: Facts = profile?.strategy === "wrap" ? { sandbox: "none", leak_guard: false } : {};
  return {
    agent: card && `${card.name} ${card.version}`,
    agent_kind: kind,
    agent_url: url,
    strategy: profile?.strategy,
    model: name ?? statedModel,
    ...prefixed("model", model),
    ...prefixed("sampling", sampling),
    prompt_hash: profile?.prompt_hash,
    tools: listed(profile?.tools ?? []),
    tools_off: listed(Object.keys(profile?.tools_off ?? {})),
    ...prefixed("agent", { ...confinement, ...facts }),
    ...prefixed("env", settings),
  };
}

function prefixed(prefix: string, values: Values): Values {
  return mapKeys(values, (_, name) => `${prefix}.${name}`);
}
