import { compact } from "es-toolkit";
import type { EvalResult } from "../../core/contract/result.js";
import type { Usage } from "../../core/contract/usage.js";
import type { AttemptRow, StoredRun } from "../store/records.js";

// The terminal, the report and the write-up all say these things, and must say them alike. It needs nothing of Node.

export type Fact = [name: string, value: string];
export type Verdict = "correct" | "wrong" | "timeout" | "error" | "unscored";

export function verdictOf(row: Pick<AttemptRow, "status" | "is_correct">): Verdict {
  if (row.status !== "answered") return row.status;
  return row.is_correct === null ? "unscored" : row.is_correct ? "correct" : "wrong";
}

export function runName(run: StoredRun): string {
  return run.environment.label ?? run.dir.slice(Math.max(run.dir.lastIndexOf("/"), run.dir.lastIndexOf("\\")) + 1);
}

/** The names without what they all share, so that a sweep's cells go by what varies. */
export function distinctNames(names: readonly string[]): string[] {
  const parts = names.map((name) => name.split(/[:,] (?=[a-z-]{1,40}=)/));
  return parts.map(
    (own, at) => own.filter((part) => !parts.every((other) => other.includes(part))).join(", ") || (names[at] ?? ""),
  );
}

/** `A`, `B`, … and past the alphabet `A2`, `B2`. */
export function sideLetter(at: number): string {
  return String.fromCharCode(65 + (at % 26)) + (at < 26 ? "" : Math.floor(at / 26) + 1);
}

export function percentText(percent: number | null): string {
  return percent === null ? "n/a" : `${percent.toFixed(1)}%`;
}

/** `37/53 (70%)`. */
export function shareText(part: number, whole: number): string {
  return `${part}/${whole} (${Math.round((100 * part) / whole)}%)`;
}

export function intervalText(interval: readonly [number, number] | null): string {
  return interval ? `${interval[0].toFixed(1)} to ${interval[1].toFixed(1)}%` : "n/a";
}

export function secondsText(seconds: number): string {
  if (seconds < 59.95) return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export function countText(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function moneyText(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 1 ? 4 : 2)}`;
}

export function ifKnown(value: number | null, text: (value: number) => string): string | null {
  return value === null ? null : text(value);
}

export function tokensOf(usage: Usage | null): number | null {
  const { prompt_tokens = null, completion_tokens = null } = usage ?? {};
  return prompt_tokens === null && completion_tokens === null ? null : (prompt_tokens ?? 0) + (completion_tokens ?? 0);
}

export function plural(count: number, noun: string): string {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** `a, b, c and 4 more`. */
export function someOf(items: readonly string[], most: number, separator = ", "): string {
  const rest = items.length - most;
  return items.slice(0, most).join(separator) + (rest > 0 ? ` and ${rest} more` : "");
}

/** A UUID by its first eight characters, which `gaia show` and `--task-ids` take as a prefix. */
export function shortId(id: string): string {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(id) ? id.slice(0, 8) : id;
}

export function scopeText(result: EvalResult): string {
  return compact([
    `${result.dataset} ${result.split}`,
    result.level === null ? "all levels" : `level ${result.level}`,
    result.sample && `sample of ${result.sample}`,
    result.num_shards > 1 && `shard ${result.shard_index} of ${result.num_shards}`,
    result.repeat > 1 && `${result.repeat} repeats`,
    `${result.scorer} scorer`,
  ]).join(", ");
}

export function noAccuracyReason(result: EvalResult): string {
  if (!result.complete) return "the run is incomplete";
  if (result.score === null) return "these tasks have no gold answers";
  if (result.rerun?.from_step) return `a rerun from step ${result.rerun.from_step} is no attempt of its own`;
  if (result.rerun?.only === "named") return "a rerun of chosen tasks is no fair sample";
  return result.max_score === 0 ? "no task was selected" : "a rerun of failures can only go up";
}

/** What a reader must know before quoting the score. */
export function warningsOf(result: EvalResult): string[] {
  const selected = result.unfinished + result.task_results.length;
  return [
    result.notice,
    result.mixed_versions &&
      `The run was resumed by another version of the agent, so it mixes ${result.mixed_versions}.`,
    !result.complete && `Incomplete: ${countText(result.unfinished)} of ${plural(selected, "attempt")} did not end.`,
    result.judge_model
      ? `Judged by the model ${result.judge_model}, not by GAIA's official scorer, so this is no GAIA score.`
      : result.scorer !== "official" && `Scored with the ${result.scorer} scorer, not GAIA's official one.`,
    result.sample &&
      `A random sample of ${result.sample} of ${plural(result.tasks_in_level, "task")}, not the whole set.`,
    result.confined === false && "The agent is a command that was not confined, so it could read the gold answers.",
    result.strategy === "wrap" && result.tasks_with_leaks === null && "The agent is a command that had no leak guard.",
    result.replay_misses &&
      `The replay missed ${plural(result.replay_misses, "request")}, which the stored web lacks, so the score may be too low.`,
    result.audit?.suspect &&
      `Suspect: the agent gave the gold answer on ${result.audit.right} of ${plural(result.audit.probes, "probe")} with a decoy file, so it may look answers up or know them.`,
  ].filter((warning) => typeof warning === "string");
}

/** Only what is known: an agent that reports no usage gets no lines. */
export function usageFacts(usage: Usage): Fact[] {
  const counts = (ofKinds: Record<string, number | null>): string =>
    Object.entries(ofKinds)
      .flatMap(([kind, count]) => (count === null ? [] : `${countText(count)} ${kind}`))
      .join(", ");
  const failed = usage.tool_errors ? ` (${countText(usage.tool_errors)} failed)` : "";
  return knownFacts({
    Steps: ifKnown(usage.steps, countText),
    "Tool calls": ifKnown(usage.tool_calls, (calls) => countText(calls) + failed),
    Tokens: counts({ prompt: usage.prompt_tokens, cached: usage.cached_tokens, completion: usage.completion_tokens }),
    Cost: ifKnown(usage.cost, moneyText),
    "Web cache": counts({ hit: usage.web_cache_hits, missed: usage.web_cache_misses }),
  });
}

/** By name. One without a text is left out. */
export function knownFacts(texts: Record<string, string | false | null | undefined>): Fact[] {
  return Object.entries(texts).flatMap(([name, text]) => (text ? [[name, text]] : []));
}

/** Counts that are worth a line only when they are not zero. */
export function incidentFacts(result: EvalResult): Fact[] {
  const count = (value: number | null): string => (value ? countText(value) : "");
  const { probes = 0, right, suspect } = result.audit ?? {};
  const audit = `${right} of ${plural(probes, "probe")} right with a decoy file${suspect ? ": suspect" : ""}`;
  return knownFacts({
    "Empty answers": count(result.empty_answers),
    "Retried errors": count(result.retried_errors),
    "Repeats for trouble": count(result.trouble_repeats),
    "Failed with search blocked": count(result.failed_with_search_blocked),
    "Failed with a browser time-out": count(result.failed_with_browser_timeout),
    "Failed with a reply cut at the token limit": count(result.failed_with_token_limit),
    "Tasks with a page withheld": count(result.tasks_with_leaks),
    "Endpoint waits": result.waited_time >= 1 && `${secondsText(result.waited_time)} over all tasks`,
    "Judge's cost": ifKnown(result.judge_cost || null, moneyText),
    Audit: result.audit && (probes === 0 ? "no task could be probed" : audit),
    "Audit's cost": ifKnown(result.audit_cost || null, moneyText),
  });
}

export function repeatFacts(result: EvalResult): Fact[] {
  if (result.pass_at_k === null) return [];
  return [
    [`pass@${result.repeat}`, percentText(result.pass_at_k)],
    ["Right every time", percentText(result.pass_all_k)],
    ["Majority vote", percentText(result.majority_vote)],
  ];
}
