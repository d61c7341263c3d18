import type { SweepCell, SweepResult } from "../../analysis/sweep/result.js";
import {
  cellsTable,
  chartRange,
  EFFECTS_NOTE,
  effectsTable,
  expenseAxes,
  markOf,
  TRADEOFF_NOTE,
} from "../../analysis/sweep/wording.js";
import { percentText } from "../../analysis/wording.js";
import { type Content, card, type Html, html, table } from "../html.js";

const PLOT = { left: 46, right: 440, top: 22, bottom: 230 };

/** `runName` gives the viewer's name for a cell's folder. */
export function sweepSection(name: string, sweep: SweepResult, runName: (folder: string) => string): Html {
  const hrefOf = ({ folder }: SweepCell): string => `run?${new URLSearchParams({ run: runName(folder) })}`;
  const [head = [], ...rows] = cellsTable(sweep);
  const linked = sweep.cells.map((cell, at): Content[] => [
    html`<a href="${hrefOf(cell)}">${markOf(cell)}</a>`,
    ...(rows[at]?.slice(1) ?? []),
  ]);
  const [effectsHead = [], ...effects] = effectsTable(sweep);
  const findings = html`<div class="findings">
    ${card("Effects", table("Effects", effectsHead, effects, 2), EFFECTS_NOTE)}
    ${card(`Accuracy against ${expenseAxes[sweep.expense_unit].title}`, chart(sweep, hrefOf), TRADEOFF_NOTE)}
  </div>`;
  const firstNumber = 1 + Object.keys(sweep.cells[0]?.values ?? {}).length;
  return html`<section class="sweep">${card(`Sweep ${name}`, table("Cells", head, linked, firstNumber))}${effects.length > 0 && findings}</section>`;
}

function chart(sweep: SweepResult, hrefOf: (cell: SweepCell) => string): Html {
  const range = chartRange(sweep);
  const { text } = expenseAxes[sweep.expense_unit];
  const x = (expense: number): number => Math.round(PLOT.left + ((PLOT.right - PLOT.left) * expense) / range.right);
  const y = (accuracy: number | null): number =>
    Math.round(
      PLOT.bottom - ((PLOT.bottom - PLOT.top) * ((accuracy ?? 0) - range.bottom)) / (range.top - range.bottom),
    );
  const rules = [range.bottom, (range.bottom + range.top) / 2, range.top].map(
    (accuracy) =>
      html`<path class="rule" d="M${PLOT.left} ${y(accuracy)}H${PLOT.right}"/><text x="${PLOT.left - 8}" y="${y(accuracy) + 4}" text-anchor="end">${accuracy}%</text>`,
  );
  const ticks = [0, range.right / 2, range.right].map(
    (expense) => html`<text x="${x(expense)}" y="${PLOT.bottom + 22}" text-anchor="middle">${text(expense)}</text>`,
  );
  const best = sweep.cells.filter((cell) => cell.best_tradeoff).sort((a, b) => a.expense - b.expense);
  const frontier = best.map(({ expense, result }) => `${x(expense)},${y(result.accuracy)}`).join(" ");
  const points = sweep.cells.map((cell) => {
    const [cx, cy] = [x(cell.expense), y(cell.result.accuracy)];
    const title = `${Object.values(cell.values).join(", ")}: ${percentText(cell.result.accuracy)} for ${text(cell.expense)}`;
    return html`<a href="${hrefOf(cell)}" class="${cell.best_tradeoff && "best"}"><title>${title}</title><circle cx="${cx}" cy="${cy}" r="5"/><text x="${cx}" y="${cy - 9}" text-anchor="middle">${markOf(cell)}</text></a>`;
  });
  return html`<svg viewBox="0 0 480 260" aria-label="Each cell's accuracy against what it spent">${rules}${ticks}<polyline points="${frontier}"/>${points}</svg>`;
}
