import { oneLine } from "../core/text/terminal-text.js";
import { sum } from "../green/analysis/statistics.js";
import {
  countText,
  type Fact,
  moneyText,
  percentText,
  plural,
  secondsText,
  shortId,
} from "../green/analysis/wording.js";
import { type Analysis, type AttemptInfo, allAttempts } from "./analysis.js";
import { fillsOf, track } from "./charts.js";
import { type Content, card, type Html, html, taskLink } from "./html.js";

/** Of the attempts that have ended. Null before the first verdict. */
export function accuracySoFar(analysis: Analysis): number | null {
  const { correct, wrong } = fillsOf(allAttempts(analysis));
  return correct + wrong === 0 ? null : (100 * correct) / (correct + wrong);
}

/** US dollars, the running attempts' calls included. */
export function spendSoFar(analysis: Analysis): number | null {
  const costs = [analysis.result.usage.cost, ...runningAttempts(analysis).map(({ activity }) => activity?.usage.cost)];
  const known = costs.filter((cost) => typeof cost === "number");
  return known.length > 0 ? sum(known) : null;
}

function runningAttempts(analysis: Analysis): AttemptInfo[] {
  return allAttempts(analysis).filter(({ state }) => state === "running");
}

/** The headline of a run that is going on. */
export function progressScore(analysis: Analysis): Html {
  const attempts = allAttempts(analysis);
  const [parts, accuracy] = [fillsOf(attempts), accuracySoFar(analysis)];
  const total = plural(attempts.length, analysis.result.repeat > 1 ? "attempt" : "task");
  const ended = `${countText(attempts.length - parts.unfinished)} of ${total} ended`;
  const figure =
    accuracy === null
      ? html`<p class="score small">${ended}</p>`
      : html`<p class="score">${percentText(accuracy)} <small>right so far</small></p>
        <p class="tally">${ended} <span class="muted">· ${countText(parts.correct)} right</span></p>`;
  return html`<p class="eyebrow live">Running</p>${figure}<div class="progress">${track(parts, attempts.length)}</div>`;
}

export function progressFacts(analysis: Analysis): Fact[] {
  const spent = spendSoFar(analysis);
  const facts: Fact[] = [["Time left", timeLeft(analysis)]];
  return spent === null ? facts : [...facts, ["Spent", moneyText(spent)]];
}

/** Assumes that each remaining attempt takes the mean time of those that have ended. */
function timeLeft(analysis: Analysis): string {
  const { result, run } = analysis;
  if (run.rows.length === 0) return "not known yet";
  const done = runningAttempts(analysis).map((attempt) => Math.min(secondsRunning(attempt) ?? 0, result.avg_time));
  const lanes = Math.min(run.environment.settings.concurrency, result.unfinished);
  const minutes = Math.round((result.unfinished * result.avg_time - sum(done)) / Math.max(lanes, 1) / 60);
  if (minutes < 1) return "under a minute";
  return `about ${minutes < 60 ? `${minutes} min` : secondsText(minutes * 60)}`;
}

function secondsRunning({ activity }: AttemptInfo): number | undefined {
  return activity?.startedAt === undefined ? undefined : Math.max(0, (Date.now() - activity.startedAt) / 1000);
}

export function runningCard(analysis: Analysis): Content {
  const lines = runningAttempts(analysis).map((attempt) => {
    const { task, repeat, activity } = attempt;
    const seconds = secondsRunning(attempt);
    return html`<li>${taskLink(task.task_id, repeat, shortId(task.task_id))}<span class="asked muted">${oneLine(task.question, 200)}</span><span class="latest">${activity?.latest}</span>
      <span class="value">${seconds !== undefined && secondsText(seconds)}</span></li>`;
  });
  return lines.length > 0 && card("Running now", html`<ul class="now">${lines}</ul>`);
}
