import type { AttemptRow, StoredRun } from "../store/records.js";
import { mean, round, standardDeviation, studentQuantile, sum } from "./statistics.js";
import { summarize } from "./summary.js";
import { countText, type Fact, moneyText, plural, secondsText } from "./wording.js";

export interface Forecast {
  low: number;
  likely: number;
  high: number;
}

/** For the whole run, the attempts that have ended included. A figure is null where too few attempts report it. */
export interface Estimate {
  sampled: number;
  attempts: number;
  concurrency: number;
  /** US dollars. */
  cost: Forecast | null;
  seconds: Forecast | null;
  tokens: Forecast | null;
  /** With `--audit`: its probes, which come on top of the figures above. */
  audit: { probes: number; cost: Forecast | null } | null;
}

export function estimateOf(run: StoredRun): Estimate {
  const { unfinished, usage, time_used, audit_cost } = summarize(run);
  const { concurrency } = run.environment.settings;
  const whole = (
    soFar: number | null,
    of: (row: AttemptRow) => number | null | undefined,
    atOnce = 1,
  ): Forecast | null => {
    const rest = forecastSum(
      run.rows.flatMap((row) => of(row) ?? []),
      unfinished,
    );
    if (!rest || soFar === null) return null;
    const total = (part: number): number => round(soFar + part / atOnce, 6);
    return { low: total(rest.low), likely: total(rest.likely), high: total(rest.high) };
  };
  const { probed } = run.environment;
  const costs = [...run.rows, ...(run.probes ?? [])].flatMap((row) => row.usage?.cost ?? []);
  const rest = forecastSum(costs, (probed?.length ?? 0) - (run.probes?.length ?? 0));
  const withSpent = (part: number): number => round((audit_cost ?? 0) + part, 6);
  const auditCost = rest && { low: withSpent(rest.low), likely: withSpent(rest.likely), high: withSpent(rest.high) };
  return {
    sampled: run.rows.length,
    attempts: run.rows.length + unfinished,
    concurrency,
    cost: whole(usage.cost, (row) => row.usage?.cost),
    seconds: whole(time_used, (row) => row.elapsed_time, Math.max(Math.min(concurrency, unfinished), 1)),
    tokens: whole(tokensOf(usage), (row) => row.usage && tokensOf(row.usage)),
    audit: probed ? { probes: probed.length, cost: usage.cost === null ? null : auditCost } : null,
  };
}

export function tokensOf({ prompt_tokens, completion_tokens }: NonNullable<AttemptRow["usage"]>): number | null {
  return prompt_tokens === null && completion_tokens === null ? null : (prompt_tokens ?? 0) + (completion_tokens ?? 0);
}

/**
 * The sum of `count` further values like these. It is Student's 95% prediction interval, taken as a factor and not as
 * a margin, because a few tasks cost many times the rest.
 */
export function forecastSum(sample: readonly number[], count: number): Forecast | null {
  if (count === 0 || (sample.length > 1 && sum(sample) === 0)) return { low: 0, likely: 0, high: 0 };
  if (sample.length < 2) return null;
  const likely = count * mean(sample);
  const relativeError = (standardDeviation(sample) / mean(sample)) * Math.sqrt(1 / sample.length + 1 / count);
  const factor = Math.exp(studentQuantile(0.95, sample.length - 1) * relativeError);
  return { low: likely / factor, likely, high: likely * factor };
}

export function estimateFacts({ sampled, attempts, concurrency, cost, seconds, tokens, audit }: Estimate): Fact[] {
  const text = (forecast: Forecast | null, unit: (value: number) => string): string | null =>
    forecast && `${unit(forecast.low)} to ${unit(forecast.high)}, most likely ${unit(forecast.likely)}`;
  return [
    ["Estimate", `${plural(attempts, "attempt")}, ${concurrency} at once, from a sample of ${sampled}`],
    ["Cost", text(cost, moneyText) ?? "unknown, since the agent reports none. Give --prices."],
    ["Time", text(seconds, secondsText) ?? "unknown"],
    ["Tokens", text(tokens, countText) ?? "unknown"],
    ...(audit
      ? [
          [
            "Audit",
            `${plural(audit.probes, "probe")} more, costing ${text(audit.cost, moneyText) ?? "an unknown sum"}`,
          ] satisfies Fact,
        ]
      : []),
  ];
}
