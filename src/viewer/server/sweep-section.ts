import type { SweepCell, SweepResult } from "../../green/analysis/sweep/result.js";
import {
  cellsTable,
  EFFECTS_NOTE,
  effectsTable,
  expenseAxes,
  markOf,
  TRADEOFF_NOTE,
} from "../../green/analysis/sweep/wording.js";
import { type Content, card, type Html, html, table } from "../html.js";
import { sweepChart } from "./sweep-chart.js";

/** `runName` gives the viewer's name for a cell's folder. */
export function sweepSection(name: string, sweep: SweepResult, runName: (folder: string) => string): Html {
  const hrefOf = ({ folder }: SweepCell): string => `run?${new URLSearchParams({ run: runName(folder) })}`;
  const [head = [], ...rows] = cellsTable(sweep);
  const linked = sweep.cells.map((cell, at): Content[] => [
    html`<a href="${hrefOf(cell)}">${markOf(cell)}</a>`,
    ...(rows[at]?.slice(1) ?? []),
  ]);
  const [effectsHead = [], ...effects] = effectsTable(sweep);
  const caveats = sweep.caveats.map((text) => html`<li>${text}</li>`);
  const findings = html`<div class="findings">
    <div>${card("Effects", table("Effects", effectsHead, effects, 2), EFFECTS_NOTE)}
    ${caveats.length > 0 && card("Caveats", html`<ul class="caveats">${caveats}</ul>`)}</div>
    ${card(`Accuracy against ${expenseAxes[sweep.expense_unit].title}`, sweepChart(sweep, hrefOf), TRADEOFF_NOTE)}
  </div>`;
  const firstNumber = 1 + Object.keys(sweep.cells[0]?.values ?? {}).length;
  return html`<section class="sweep">${card(`Sweep ${name}`, table("Cells", head, linked, firstNumber))}${effects.length > 0 && findings}</section>`;
}
