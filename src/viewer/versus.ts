import { type Comparison, type Pair, type Side, solePair } from "../green/analysis/comparison.js";
import { sidesTable, timeSentence, unsharedLines } from "../green/analysis/comparison-wording.js";
import { conclusionOf, testText } from "../green/analysis/pairing.js";
import { intervalText, percentText, plural } from "../green/analysis/wording.js";
import { axis, intervalPlot } from "./headline.js";
import { type Content, card, filterButton, type Html, html, table } from "./html.js";
import type { Change } from "./task-lines.js";

export const changeLabels: Record<Change, string> = {
  fixed: "Fixed",
  broken: "Broken",
  both: "Still right",
  neither: "Still wrong",
};

export function versus(comparison: Comparison): Html {
  const pair = solePair(comparison);
  const { head, rows, note } = sidesTable(comparison);
  const caveats = [...comparison.caveats, ...unsharedLines(comparison, 10)];
  return html`<div class="card">
      <h3>Accuracy on the ${plural(comparison.shared_tasks, "shared task")}, with 95% intervals</h3>
      <div class="sides">${comparison.runs.map(sideLine)}<span></span>${axis}</div>
      ${pair && pairBlock(pair)}
    </div>
    ${card("Figures", table("Figures", head, rows, 3), note)}
    ${differences(comparison)}
    ${caveats.length > 0 && card("Caveats", html`<ul class="caveats">${caveats.map((text) => html`<li>${text}</li>`)}</ul>`)}`;
}

export function sideBadge(side: string): Html {
  return html`<span class="badge">${side}</span>`;
}

function sideLine({ side, label, accuracy, accuracy_ci95 }: Side): Html {
  return html`<span class="name">${sideBadge(side)} ${label}</span>${intervalPlot(accuracy, accuracy_ci95)}
    <span class="figure"><strong>${percentText(accuracy)}</strong> <span class="muted">${intervalText(accuracy_ci95)}</span></span>`;
}

function pairBlock(pair: Pair): Html {
  const tile = (change: Change, count: number, meaning: string): Html =>
    filterButton(
      change,
      { result: change },
      "",
      html`<strong>${count}</strong> ${changeLabels[change]} <small>${meaning}</small>`,
    );
  const hasRepeats = pair.test !== "mcnemar";
  const tiles = [
    tile("fixed", pair.only_b, hasRepeats ? "right more often in B" : "wrong in A, right in B"),
    tile("broken", pair.only_a, hasRepeats ? "right less often in B" : "right in A, wrong in B"),
    tile("both", pair.both, hasRepeats ? "as often in both" : "in both runs"),
    tile("neither", pair.neither, "in both runs"),
  ];
  return html`<p class="conclusion">${conclusionOf(pair)}</p>
    <p class="muted">${testText(pair)}. ${timeSentence(pair)}</p>
    <div class="tiles">${tiles}</div>`;
}

function differences({ differences, runs }: Comparison): Content {
  if (differences.length === 0) return html`<p class="note">Every recorded setting is the same.</p>`;
  const head = ["Setting", ...runs.map((run) => html`${sideBadge(run.side)} ${run.label}`)];
  return card("Settings that differ", table("Settings that differ", head, differences.map(settingRow)));
}

export function settingRow({ name, values }: Comparison["differences"][number]): Content[] {
  return [html`<code>${name}</code>`, ...values.map((value) => value ?? html`<span class="muted">not recorded</span>`)];
}
