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
  return [
    `${result.dataset} ${result.split}`,
    result.level === null ? "all levels" : `level ${result.level}`,
    result.sample && `sample of ${result.sample}`,
    result.num_shards > 1 && `shard ${result.shard_index} of ${result.num_shards}`,
    result.repeat > 1 && `${result.repeat} repeats`,
    `${result.scorer} scorer`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** Why a result has no accuracy. */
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
  const part = (count: number | null, what: string): string[] =>
    count === null ? [] : [`${countText(count)} ${what}`];
  const tokens = [
    ...part(usage.prompt_tokens, "prompt"),
    ...part(usage.cached_tokens, "cached"),
    ...part(usage.completion_tokens, "completion"),
  ];
  const failed = usage.tool_errors ? ` (${countText(usage.tool_errors)} failed)` : "";
  const facts: Fact[] = [
    ["Steps", usage.steps === null ? "" : countText(usage.steps)],
    ["Tool calls", usage.tool_calls === null ? "" : countText(usage.tool_calls) + failed],
    ["Tokens", tokens.join(", ")],
    ["Cost", usage.cost === null ? "" : moneyText(usage.cost)],
    ["Web cache", [...part(usage.web_cache_hits, "hit"), ...part(usage.web_cache_misses, "missed")].join(", ")],
  ];
  return facts.filter(([, value]) => value);
}

/** Counts that are worth a line only when they are not zero. */
export function incidentFacts(result: EvalResult): Fact[] {
  const counts: [string, number | null][] = [
    ["Empty answers", result.empty_answers],
    ["Retried errors", result.retried_errors],
    ["Repeats for trouble", result.trouble_repeats],
    ["Failed with search blocked", result.failed_with_search_blocked],
    ["Failed with a browser time-out", result.failed_with_browser_timeout],
    ["Failed with a reply cut at the token limit", result.failed_with_token_limit],
    ["Tasks with a page withheld", result.tasks_with_leaks],
  ];
  const facts = counts.flatMap(([name, count]): Fact[] => (count ? [[name, countText(count)]] : []));
  if (result.waited_time >= 1) facts.push(["Endpoint waits", `${secondsText(result.waited_time)} over all tasks`]);
  if (result.judge_cost) facts.push(["Judge's cost", moneyText(result.judge_cost)]);
  if (result.audit) facts.push(["Audit", auditText(result.audit)]);
  if (result.audit_cost) facts.push(["Audit's cost", moneyText(result.audit_cost)]);
  return facts;
}

export function auditText({ probes, right, suspect }: NonNullable<EvalResult["audit"]>): string {
  if (probes === 0) return "no task could be probed";
  return `${right} of ${plural(probes, "probe")} right with a decoy file${suspect ? ": suspect" : ""}`;
}

export function repeatFacts(result: EvalResult): Fact[] {
  if (result.pass_at_k === null) return [];
  return [
    [`pass@${result.repeat}`, percentText(result.pass_at_k)],
    ["Right every time", percentText(result.pass_all_k)],
    ["Majority vote", percentText(result.majority_vote)],
  ];
}
