import type { Facts } from "../../core/contract/profile.js";
import { isSameRevision } from "../benchmarks/revision.js";
import type { RunEnvironment, StoredRun } from "../store/records.js";
import { withoutFolders } from "./summary.js";

type Values = Record<string, string | number | boolean | null | undefined>;

/** A setting across runs. A value is null where a run does not record it. */
export interface Setting {
  name: string;
  values: (string | null)[];
}

/** Every recorded setting of the runs, flat, so that a new fact in a profile needs no change here. */
export function settingsOf(runs: readonly StoredRun[], { isPublic = false } = {}): Setting[] {
  const tables = runs.map((run) => new Map(Object.entries(valuesOf(run))));
  const names = new Set(tables.flatMap((table) => [...table.keys()]));
  const shown = (value: Values[string]): string | null =>
    value === null || value === undefined ? null : isPublic ? publicText(String(value)) : String(value);
  return [...names]
    .map((name) => ({ name, values: tables.map((table) => shown(table.get(name))) }))
    .filter(({ values }) => values.some((value) => value !== null));
}

/** A URL can name a private host or an account, and a path its owner, anywhere in a value such as a command. */
export function publicText(value: string): string {
  const hidden = value.replace(/\b[a-z][a-z\d+.-]*:\/\/[^\s'"]+/gi, (url) => `[${hostKind(url)}]`);
  if (/^([/\\~]|\.\.?[/\\]|[a-z]:[/\\])[^']*$/i.test(hidden) && !/\s[-/{]/.test(hidden)) return withoutFolders(hidden);
  return withoutFolders(hidden.replace(QUOTED_FOLDERS, "").replace(FOLDERS, ""));
}

const PATH_START = String.raw`(?:~\w*|\.\.?|[a-z]:)?[/\\]`;
const QUOTED_FOLDERS = new RegExp(String.raw`(?<=(?:^|\s)'(?:[\w-]+=)?)${PATH_START}(?:[^']*[/\\](?=[^']))?`, "gi");
const FOLDERS = new RegExp(String.raw`(?<=^|[\s'"=:,;]|\s-\w)${PATH_START}(?:[^\s'":,;]*[/\\](?=[^\s'":,;]))?`, "gi");

const PUBLIC_HOST =
  /^(api\.(openai|anthropic|deepseek|groq|cerebras|mistral|together|fireworks|x)\.(com|ai|xyz)|openrouter\.ai|generativelanguage\.googleapis\.com|router\.huggingface\.co)$/;

function hostKind(url: string): string {
  const host = URL.canParse(url) ? new URL(url).hostname : "";
  if (PUBLIC_HOST.test(host)) return host;
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(host) ? "local address" : "private address";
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
  const harness = { harness: `gaia-agentbeats ${product.version}`, commit: commitText(product) };
  if (agent.kind === "predictions") return { agent: "a predictions file", ...selection, ...harness };
  const { timeout, max_steps, concurrency, max_cost } = settings;
  return {
    ...agentValues(agent),
    ...selection,
    ...{ timeout, max_steps, concurrency, max_cost },
    ...harness,
    ...prefixed("machine", machine),
  };
}

function agentValues({ kind, url, settings, card, profile }: RunEnvironment["agent"]): Values {
  const { name, sampling = {}, ...model } = profile?.model ?? {};
  const { model: statedModel, ...facts } = profile?.facts ?? {};
  const own = {
    agent: card && `${card.name} ${card.version}`,
    agent_kind: kind,
    agent_url: url,
    strategy: profile?.strategy,
    model: name ?? statedModel,
    ...prefixed("model", model),
    ...prefixed("sampling", sampling),
    prompt_hash: profile?.prompt_hash,
    tools: profile?.tools.toSorted().join(", ") || null,
    tools_off:
      Object.keys(profile?.tools_off ?? {})
        .toSorted()
        .join(", ") || null,
  };
  const confinement: Facts = profile?.strategy === "wrap" ? { sandbox: "none", leak_guard: false } : {};
  return { ...own, ...prefixed("agent", { ...confinement, ...facts }), ...prefixed("env", settings) };
}

function prefixed(prefix: string, values: Values): Values {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`${prefix}.${name}`, value]));
}

function commitText({ commit, dirty }: RunEnvironment["product"]): string | null {
  return commit && commit.slice(0, 12) + (dirty ? " with local changes" : "");
}
