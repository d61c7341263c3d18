import { dirname, resolve } from "node:path";
import { isNil, omitBy } from "es-toolkit";
import type { AgentProfile } from "../core/contract/profile.js";
import { flagRows } from "../core/settings/flags.js";
import { shellWord } from "../core/text/terminal-text.js";
import { splitWhere } from "../documents/sequences.js";
import { runName, shortId } from "../green/analysis/wording.js";
import { whyNotRestorable } from "../green/benchmarks/index.js";
import { tokenFor } from "../green/benchmarks/selection.js";
import type { RunEnvironment, StoredRun } from "../green/store/records.js";
import { isSweepFolder } from "../green/store/sweep.js";
import { escapeTaskId } from "../green/store/traces.js";

/** By name. One without a value is left out. */
type Flags = Record<string, string | number | null | undefined>;

/** Shell commands that make these runs again and compare them, worked out from each run's record. */
export function commandsFor(runs: readonly StoredRun[], folders: readonly string[]): string {
  const steps = runs.map((run, at) => stepsFor(run, folders[at] ?? ""));
  const sides = runs.map((run, at) => (run.source ? "path/to/matrix.jsonl" : (folders[at] ?? "")));
  const scorers = new Set(runs.map((run) => run.environment.settings.scorer));
  const rescored = runs.some((run) => run.source) && scorers.size === 1 && !scorers.has("atomic-agent");
  const scorer = rescored ? ` --scorer ${shellWord([...scorers].join())}` : "";
  return [...steps, `gaia compare ${[...new Set(sides)].join(" ")}${scorer} --markdown`].join("\n\n");
}

export function stepsFor(run: StoredRun, folder: string): string {
  const { agent, rerun, label, settings } = run.environment;
  const title = comment(runName(run));
  if (run.source) return `${title}\n# Run by ${run.source}'s own harness, which does not record its command.`;
  const isCustom = settings.scorer === "custom";
  const scorer = isCustom ? null : settings.scorer;
  if (agent.kind === "predictions") {
    const flags = { ...selection(run), scorer, config: isCustom ? "path/to/config.js" : null, label, out: folder };
    return `${title}\n${command(["gaia score path/to/predictions.jsonl"], flags)}`;
  }
  const { variables, flags } = executorSetup(agent);
  const whom = { [agent.kind === "queue" ? "queue" : "agent"]: agent.kind === "executor" ? null : agent.url };
  const launch = command(
    [...variables, "gaia launch"],
    { ...whom, ...flags, ...selection(run), ...limits(run), scorer, label, out: folder },
    [...(settings.audit ? ["--audit"] : []), ...ownCommand(agent)],
  );
  const origin = rerun && "# Made by gaia rerun --confirm; this command runs the same tasks.";
  return [title, origin, preparation(run), launch].filter(Boolean).join("\n");
}

/** A setting becomes its flag where it has one that takes a value, and a variable otherwise. */
function executorSetup({ kind, settings, profile }: RunEnvironment["agent"]): { variables: string[]; flags: Flags } {
  const setup: ReturnType<typeof executorSetup> = { variables: [], flags: {} };
  const wasBuiltin = kind === "executor" && profile?.model?.server === "gaia-model" && !settings.OPENAI_BASE_URL;
  for (const [name, value] of Object.entries({ ...(wasBuiltin && { OPENAI_MODEL: "builtin" }), ...settings })) {
    const [flag, takesValue] = flagRows.find(([, row]) => row.variable === name)?.[1].flag.split(" ") ?? [];
    if (flag && takesValue) setup.flags[flag.slice("--".length)] = value;
    else if (/^[A-Z_][A-Z\d_]*$/.test(name)) setup.variables.push(`${name}=${shellWord(value)}`);
  }
  return setup;
}

function selection({ environment: { settings, dataset }, tasks }: StoredRun): Flags {
  // Shards and prefixes all come down to the ids that were run.
  const sample = settings.sample === tasks.length && !settings.task_ids ? settings.sample : null;
  const ids = sample || tasks.length === dataset.tasks_in_level ? null : tasks.map((task) => tokenFor(task.task_id));
  const { split, level } = settings;
  return { dataset: settings.dataset, split, level: level ?? "all", sample, "task-ids": ids?.join(",") };
}

function limits({ environment: { settings } }: StoredRun): Flags {
  const { timeout, max_steps, concurrency, max_cost, repeat } = settings;
  return { timeout, "max-steps": max_steps, concurrency, "max-cost": max_cost, repeat: repeat > 1 ? repeat : null };
}

function preparation({ environment: { agent } }: StoredRun): string | null {
  if (agent.kind === "queue") return "# First start the workers: gaia worker --queue URL";
  if (agent.kind !== "remote") return null;
  if (agent.profile?.strategy !== "wrap")
    return comment(`First serve ${agent.card?.name ?? "the agent"} at ${agent.url}`);
  const port = /:(\d+)(?:\/|$)/.exec(agent.url ?? "")?.[1] ?? "PORT";
  const { facts, model } = agent.profile;
  const stored = Object.entries(facts).filter(([name]) => name.startsWith("setting."));
  const settings = Object.fromEntries(stored.map(([name, value]) => [name.slice("setting.".length), String(value)]));
  const { variables, flags } = executorSetup({ ...agent, settings });
  const cap = (unit: string): number | null => Number(facts[`task_max_${unit}`]) || null;
  const caps = { timeout: cap("seconds"), "max-steps": cap("steps"), "max-cost": cap("cost") };
  const own = { port, name: agent.card?.name, model: String((model?.name ?? facts.model) || "") || null };
  const ending = [...(facts.meter ? ["--meter"] : []), ...wrapArguments(agent.profile)];
  const wrap = command([...variables, "gaia wrap"], { ...own, ...flags, ...caps }, ending);
  return comment(`First, in another terminal: ${wrap.replaceAll("\\\n", "")}`);
}

/** An agent of `--config` goes by its name, with the flags that may have been added to it. */
function ownCommand({ command, profile }: RunEnvironment["agent"]): string[] {
  if (!command || !profile) return [];
  const words = wrapArguments(profile, command.folder);
  return command.name ? [`--agent ${command.name}`, ...words.slice(0, -1)] : words;
}

/** The command comes last. Relative paths start from `folder`, where that is known. */
function wrapArguments({ facts }: AgentProfile, folder?: string): string[] {
  const pathWord = (path: string): string =>
    shellWord(folder && folder !== process.cwd() && !path.startsWith("~") ? resolve(folder, path) : path);
  const flags = Object.entries(facts).flatMap(([name, given]) => {
    const value = String(given);
    const isWithheld = value === "[passed through]" || value === "[redacted]";
    if (name.startsWith("env."))
      return `--env ${shellWord(name.slice("env.".length) + (isWithheld ? "" : `=${value}`))}`;
    if (name.startsWith("allow.")) return `--allow ${pathWord(value)}`;
    const template = String(facts.state_template_folder ?? "path/to/template");
    return name === "state_template" ? `--state-template ${pathWord(template)}` : [];
  });
  const unconfined = (facts.sandbox ?? "none") === "none" ? ["--unconfined"] : [];
  return [...flags, ...unconfined, `-- ${String(facts.command ?? "COMMAND")}`];
}

/** A sweep's cell goes on with its sweep. */
export function resumeCommand(dir: string): string {
  const sweep = [dir, dirname(dir)].find(isSweepFolder);
  return `gaia ${sweep ? "sweep" : "launch"} --resume ${shellWord(sweep ?? dir)}`;
}

/** Gives the command that asks anew from a step of a task. Undefined for a run whose steps cannot be restored. */
export function rerunCommand(run: StoredRun, taskId: string): ((step: number) => string) | undefined {
  if (whyNotRestorable(run.environment)) return undefined;
  const start = `gaia rerun ${shellWord(run.dir)} --task-ids ${shellWord(tokenFor(taskId))}`;
  const out = `${run.dir}-${escapeTaskId(shortId(taskId))}`;
  return (step) => `${start} --from-step ${step} --out ${shellWord(`${out}-step${step}`)}`;
}

const MAX_LINE_CHARS = 100;

function command(start: string[], flags: Flags, ending: string[] = []): string {
  const words = Object.entries(omitBy(flags, isNil)).map(([name, value]) => `--${name} ${shellWord(String(value))}`);
  const isFull = (word: string, _: string, line: string[]): boolean =>
    line.join(" ").length + word.length >= MAX_LINE_CHARS;
  const lines = splitWhere([...start, ...words, ...ending], isFull);
  return lines.map((line) => line.join(" ")).join(" \\\n  ");
}

function comment(text: string): string {
  return `# ${text.replace(/\s+/g, " ")}`;
}
