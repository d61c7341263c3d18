// What may be published of a run's record. Whatever is not listed here is withheld, so a new setting is private.
import { mapValues, pick } from "es-toolkit";
import type { Facts, ModelInfo } from "../../core/contract/profile.js";
import { flagRows } from "../../core/settings/flags.js";
import { recordedVariables } from "../../core/settings/recorded.js";
import type { RunEnvironment, StoredRun } from "../store/records.js";
import { cellName, type StoredSweep } from "../store/sweep.js";
import { sideLetter } from "./wording.js";

/** Stands for a value. Where runs differ in it, a number follows that is the same for equal values. */
export const WITHHELD = "WITHHELD";

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

/** Numbers, choices, hashes, and the names of models, strategies and tools. Variables go without their `GAIA_`. */
const PUBLIC_VARIABLES = words(`
  OPENAI_MODEL JUDGE_MODEL PLANNER_MODEL DELEGATE_MODEL SEARCH_MODEL VISION_MODEL TRANSCRIPTION_MODEL EMBEDDING_MODEL
  VOTE_MODELS API TEMPERATURE TOP_P TOP_K SEED MAX_TOKENS REASONING_EFFORT SERVICE_TIER TOOL_CALLS CONTEXT_WINDOW
  MODEL_VISION PRICES STRATEGY VOTES VOTE_TEMPERATURE TOOLS SEARCH_PROVIDERS LEAK_GUARD WEB_REPLAY IMAGE_SIDE ENCODING
  PARSE_TIMEOUT PARSE_MEMORY CHUNKR_TASK_FILES PYTHON_TIMEOUT PYTHON_MEMORY_MB PYTHON_FILE_MB SHARED_MEMORY`);
const PUBLIC_FACTS = words(`
  model planner_model delegate_model vision_model transcription_model vote_models votes vote_seeds vote_temperature team
  strategy_hash sandbox leak_guard web_cache search hosted_search memory shared_memory meter slots workers command_files
  state_template task_max_seconds task_max_steps task_max_cost`);
const PUBLIC_SAMPLING = words("temperature top_p top_k seed max_tokens reasoning_effort service_tier");
/** Flags of a launch that are no setting's. An agent is public by its name, and never by its address. */
const PUBLIC_FLAGS = words("agent timeout max-steps concurrency scorer audit");
/** Of these, only the name is public. */
const NAMED_FACTS = words("command extra_body state_template_folder");
const PROVIDER_URL =
  /^https:\/\/(api\.(openai|anthropic|deepseek|groq|x|mistral|cerebras|together|fireworks)\.(com|ai|xyz)|openrouter\.ai|generativelanguage\.googleapis\.com|router\.huggingface\.co)(\/(api|inference|openai|v1|v1beta))*\/?$/;

/** llama-server names a model by its file's path, which is no part of a public result. `owner/model` is no path. */
export function withoutFolders(name: string): string {
  return /^([/\\~]|\.\.?[/\\]|[a-z]:[/\\])|\.gguf$/i.test(name) ? name.replace(/^.*[/\\](?=.)/s, "") : name;
}

/** Undefined for a value that may not be shown. */
function shownValue(value: string, isListed: boolean): string | undefined {
  if (PROVIDER_URL.test(value)) return value;
  return isListed && !value.includes("://") ? value.split(",").map(withoutFolders).join() : undefined;
}

const isPublicVariable = (name: string): boolean => PUBLIC_VARIABLES.has(name.replace(/^GAIA_/, ""));
const variableOf = (flag: string): string | undefined =>
  flagRows.find(([, row]) => row.flag.split(" ")[0] === `--${flag}`)?.[1].variable;

function shownFlagValue(flag: string, value: string): string | undefined {
  return value === "default"
    ? value
    : shownValue(value, PUBLIC_FLAGS.has(flag) || isPublicVariable(variableOf(flag) ?? ""));
}

/** A label is its author's to publish. But a sweep's cell is labelled with its values, such as `base-url=…, seed=1`. */
export function publicLabel(label: string): string {
  const pairs = [...label.matchAll(/(?<=^|: |, )([a-z-]{1,40})=/g)].filter(
    ([, flag = ""]) => variableOf(flag) || PUBLIC_FLAGS.has(flag) || /^(queue|allow|env|state-template)$/.test(flag),
  );
  const shown = pairs.map(({ index, 0: start, 1: flag = "" }, at) => {
    const value = label.slice(index + start.length, pairs[at + 1]?.index).replace(/, $/, "");
    return start + (shownFlagValue(flag, value) ?? WITHHELD);
  });
  return label.slice(0, pairs[0]?.index) + shown.join(", ");
}

/** Gives what to publish for the value of a setting: `shown`, or else a placeholder. */
type Publisher = (setting: string, value: unknown, shown?: string | undefined) => string;

/** The same runs, each with a record that is built anew from what may be published. Their tasks and rows stay gated. */
export function publicRuns(runs: readonly StoredRun[]): StoredRun[] {
  const seen = new Map<string, string[]>();
  const publish: Publisher = (setting, value, shown = WITHHELD) => {
    const [key, text] = [`${setting} ${shown}`, JSON.stringify(value)];
    const values = [...new Set([...(seen.get(key) ?? []), text])];
    seen.set(key, values);
    return values.length > 1 ? `${shown}-${values.indexOf(text) + 1}` : shown;
  };
  // The first pass finds the settings in which the runs differ.
  for (const { environment } of runs) publicEnvironment(environment, publish);
  return runs.map((run, at) => {
    const environment = publicEnvironment(run.environment, publish);
    // A run without a label would go by its folder's name.
    return { ...run, environment: { ...environment, label: environment.label ?? `Run ${sideLetter(at)}` } };
  });
}

export function publicSweep(sweep: StoredSweep): StoredSweep {
  const factors = sweep.factors.map(({ flag, values }) => ({
    flag,
    values: values.map((value, at) => shownFlagValue(flag, value) ?? `${WITHHELD}-${at + 1}`),
  }));
  const cells = sweep.cells.map(({ levels }) => ({ folder: "", levels }));
  const runs = publicRuns(sweep.runs).map((run, at) => ({
    ...run,
    environment: { ...run.environment, label: cellName(factors, cells[at]?.levels ?? []) },
  }));
  return { format_version: sweep.format_version, max_cost: sweep.max_cost, dir: "", factors, cells, runs };
}

function publicEnvironment(environment: RunEnvironment, publish: Publisher): RunEnvironment {
  const { label, settings, dataset, agent, rerun } = environment;
  return {
    ...pick(environment, ["format_version", "started_at", "dataset", "product", "machine", "probed"]),
    label: label && publicLabel(label),
    settings: {
      ...pick(settings, ["split", "level", "task_ids", "shard_index", "num_shards", "num_instances", "sample"]),
      ...pick(settings, ["audit", "repeat", "scorer", "timeout", "max_steps", "concurrency", "max_cost"]),
      judge_model: settings.judge_model && withoutFolders(settings.judge_model),
      dataset: publish("dataset", settings.dataset, settings.dataset === dataset.name ? dataset.name : undefined),
    },
    agent: publicAgent(agent, publish),
    rerun: rerun && { of: WITHHELD, only: rerun.only, confirm: rerun.confirm, from_step: rerun.from_step },
    upgrades: environment.upgrades?.map(({ at, attempts_before, product, agent }) => ({
      ...{ at, attempts_before, product, changes: [] },
      agent: { kind: agent.kind, url: null, settings: {}, card: null, profile: null },
    })),
  };
}

function publicAgent(agent: RunEnvironment["agent"], publish: Publisher): RunEnvironment["agent"] {
  const { kind, url, settings, command, card, profile } = agent;
  const variables = publicTable("env", settings, publish, (name) => [
    recordedVariables.includes(name),
    isPublicVariable(name),
  ]);
  // A wrapped command's card has the name of its program, unless it was given one.
  const isProgram = profile?.strategy === "wrap" && !command?.name;
  return {
    kind,
    url: url && publish("url", url),
    settings: variables as Record<string, string>,
    command: command && { name: command.name, command: [WITHHELD], folder: process.cwd() },
    card: card && { name: isProgram ? publish("card", card.name) : card.name, version: card.version, description: "" },
    profile: profile && {
      strategy: profile.strategy,
      model: profile.model && publicModel(profile.model, publish),
      tools: profile.tools,
      tools_off: mapValues(profile.tools_off, () => ""),
      prompt_hash: profile.prompt_hash,
      facts: publicTable("fact", profile.facts, publish, (name) => {
        const variable = name.replace(/^setting\./, "");
        if (recordedVariables.includes(variable)) return [true, isPublicVariable(variable)];
        return [PUBLIC_FACTS.has(name) || NAMED_FACTS.has(name), PUBLIC_FACTS.has(name)];
      }),
    },
  };
}

function publicModel(model: ModelInfo, publish: Publisher): ModelInfo {
  return {
    name: publish("model", model.name, withoutFolders(model.name)),
    ...pick(model, [
      "server",
      "api",
      "build",
      "window",
      "window_guessed",
      "price_tier",
      "slots",
      "vision",
      "tool_calls",
    ]),
    sampling: publicTable("sampling", model.sampling, publish, (field) => [PUBLIC_SAMPLING.has(field), true]),
  };
}

/** `rule` says whether an entry's name may be shown, and then whether its value may. The unnamed ones become one of each kind. */
function publicTable(
  table: string,
  entries: Facts,
  publish: Publisher,
  rule: (name: string) => [boolean, boolean],
): Facts {
  const shown: Facts = {};
  const unnamed = new Map<string, unknown[]>();
  for (const [name, value] of Object.entries(entries).sort(([a], [b]) => a.localeCompare(b))) {
    const [isNamed, isListed] = rule(name);
    const kind = name.startsWith("env.") ? "env.NAME" : name.startsWith("allow.") ? "allow.1" : "other";
    if (!isNamed) unnamed.set(kind, [...(unnamed.get(kind) ?? []), [name, value]]);
    else if (isListed && typeof value !== "string") shown[name] = value;
    else shown[name] = publish(`${table} ${name}`, value, shownValue(String(value), isListed));
  }
  for (const [kind, values] of unnamed) shown[kind] = publish(`${table} ${kind}`, values);
  return shown;
}
