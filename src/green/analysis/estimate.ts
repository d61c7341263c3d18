import { mapValues, sum } from "es-toolkit";
import type { AttemptRow, StoredRun } from "../store/records.js";
import { mean, round, standardDeviation, studentQuantile } from "./statistics.js";
import { summarize } from "./summary.js";
import { countText, type Fact, knownFacts, moneyText, plural, secondsText, tokensOf } from "./wording.js";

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
  const { rows, probes, environment } = run;
  const { concurrency } = environment.settings;
  const costs = (of: AttemptRow[]): number[] => of.flatMap((row) => row.usage?.cost ?? []);
  const times = rows.map((row) => row.elapsed_time);
  const tokens = rows.flatMap((row) => tokensOf(row.usage) ?? []);
  const probed = environment.probed?.length;
  const probeCost = whole(audit_cost ?? 0, forecastSum(costs([...rows, ...probes]), (probed ?? 0) - probes.length));
  return {
    sampled: rows.length,
    attempts: rows.length + unfinished,
    concurrency,
    cost: whole(usage.cost, forecastSum(costs(rows), unfinished)),
    seconds: whole(time_used, forecastSum(times, unfinished), Math.max(Math.min(concurrency, unfinished), 1)),
    tokens: whole(tokensOf(usage), forecastSum(tokens, unfinished)),
    audit: probed === undefined ? null : { probes: probed, cost: usage.cost === null ? null : probeCost },
  };
}

function whole(soFar: number | null, rest: Forecast | null, atOnce = 1): Forecast | null {
  return rest && soFar !== null ? mapValues(rest, (part) => round(soFar + part / atOnce, 6)) : null;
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
  return knownFacts({
    Estimate: `${plural(attempts, "attempt")}, ${concurrency} at once, from a sample of ${sampled}`,
    Cost: text(cost, moneyText) ?? "unknown, since the agent reports none. Give --prices.",
    Time: text(seconds, secondsText) ?? "unknown",
    Tokens: text(tokens, countText) ?? "unknown",
    Audit: audit && `${plural(audit.probes, "probe")} more, costing ${text(audit.cost, moneyText) ?? "an unknown sum"}`,
  });
}
