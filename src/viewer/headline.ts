import type { EvalResult } from "../core/contract/result.js";
import {
  countText,
  type Fact,
  incidentFacts,
  intervalText,
  noAccuracyReason,
  percentText,
  plural,
  repeatFacts,
  secondsText,
  usageFacts,
  warningsOf,
} from "../green/analysis/wording.js";
import { isTimed } from "../green/store/records.js";
import type { Analysis } from "./analysis.js";
import { type Html, html, warnings } from "./html.js";
import { progressFacts, progressScore } from "./progress.js";

export function headline(analysis: Analysis): Html {
  const { result, run, isRunning } = analysis;
  const times: Fact[] = [
    ["Average time", secondsText(result.avg_time)],
    ["Time in all", secondsText(result.time_used)],
  ];
  const facts: Fact[] = [
    ...(isRunning ? progressFacts(analysis) : repeatFacts(result)),
    ["Errors", `${countText(result.errors)}${result.timeouts ? ` (${result.timeouts} timed out)` : ""}`],
    ...incidentFacts(result),
    ...(isTimed(run) ? times : []),
    ...usageFacts(isRunning ? { ...result.usage, cost: null } : result.usage),
  ];
  const items = facts
    .sort((a, b) => Number(isWide(a)) - Number(isWide(b)))
    .map((fact) => html`<div class="${isWide(fact) ? "wide" : "narrow"}"><dt>${fact[0]}</dt><dd>${fact[1]}</dd></div>`);
  return html`${warnings(warningsOf(isRunning ? { ...result, complete: true } : result))}
    <div class="card hero"><div>${isRunning ? progressScore(analysis) : score(result)}</div><dl class="facts">${items}</dl></div>`;
}

function isWide(fact: Fact): boolean {
  return fact.some((text) => text.length > 20);
}

function score(result: EvalResult): Html {
  const tally = `${countText(result.score ?? 0)} of ${plural(result.max_score ?? 0, result.repeat > 1 ? "attempt" : "task")} right`;
  if (result.accuracy === null || result.accuracy_ci95 === null) {
    return html`<p class="eyebrow">No accuracy</p>
      <p class="score small">${result.score === null ? plural(result.task_results.length, "attempt") : tally}</p>
      <p class="note">There is no accuracy, since ${noAccuracyReason(result)}.</p>`;
  }
  return html`<p class="eyebrow">${result.repeat > 1 ? "Mean accuracy" : "Accuracy"}</p>
    <p class="score">${percentText(result.accuracy)}</p>
    <p class="tally">${tally} <span class="muted">· 95% interval ${intervalText(result.accuracy_ci95)}</span></p>
    ${intervalPlot(result.accuracy, result.accuracy_ci95)}${axis}`;
}

/** The figures always stand beside it in words, so it is hidden from screen readers. */
export function intervalPlot(percent: number, [low, high]: readonly [number, number]): Html {
  return html`<div class="interval" aria-hidden="true"><i style="left:${low.toFixed(2)}%;width:${(high - low).toFixed(2)}%"></i><b style="left:${percent.toFixed(2)}%"></b></div>`;
}

export const axis = html`<div class="axis" aria-hidden="true"><span>0</span><span>25</span><span>50</span><span>75</span><span>100%</span></div>`;
