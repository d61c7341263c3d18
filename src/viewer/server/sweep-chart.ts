import type { SweepCell, SweepResult } from "../../green/analysis/sweep/result.js";
import { chartRange, expenseAxes, markOf } from "../../green/analysis/sweep/wording.js";
import { percentText } from "../../green/analysis/wording.js";
import { type Html, html } from "../html.js";

interface Point {
  x: number;
  y: number;
}

const PLOT = { left: 46, right: 440, top: 22, bottom: 200 };
/** Where a label's centre may stand from its dot, the best place first. */
const LABEL_OFFSETS: Point[] = [
  { x: 0, y: -14 },
  { x: 17, y: 0 },
  { x: -17, y: 0 },
  { x: 0, y: 14 },
  { x: 17, y: -14 },
  { x: -17, y: -14 },
  { x: 17, y: 14 },
  { x: -17, y: 14 },
];
const LABEL_SIZE: Point = { x: 17, y: 13 };

/** Each cell's accuracy against what it spent, with a line through the best trade-offs. */
export function sweepChart(sweep: SweepResult, hrefOf: (cell: SweepCell) => string): Html {
  const { bottom, top, right: greatest } = chartRange(sweep);
  const right = roundedUp(greatest);
  const { text } = expenseAxes[sweep.expense_unit];
  const x = (expense: number): number => Math.round(PLOT.left + ((PLOT.right - PLOT.left) * expense) / right);
  const y = (accuracy: number | null): number =>
    Math.round(PLOT.bottom - ((PLOT.bottom - PLOT.top) * ((accuracy ?? 0) - bottom)) / (top - bottom));
  const dotOf = ({ expense, result }: SweepCell): Point => ({ x: x(expense), y: y(result.accuracy) });

  const rules = [bottom, (bottom + top) / 2, top].map(
    (accuracy) =>
      html`<path class="rule" d="M${PLOT.left} ${y(accuracy)}H${PLOT.right}"/><text x="${PLOT.left - 8}" y="${y(accuracy) + 4}" text-anchor="end">${accuracy}%</text>`,
  );
  const ticks = [0, right / 2, right].map((expense) => {
    const label = text(expense).replace(/(\.\d\d+?)0+$/, "$1");
    return html`<text x="${x(expense)}" y="${PLOT.bottom + 32}" text-anchor="middle">${label}</text>`;
  });
  const best = sweep.cells.filter((cell) => cell.best_tradeoff).sort((a, b) => a.expense - b.expense);
  const frontier = best.map(dotOf).map((dot) => `${dot.x},${dot.y}`);
  const taken = sweep.cells.map(dotOf);
  const points = sweep.cells.map((cell) => {
    const dot = dotOf(cell);
    const label = freePlace(dot, taken);
    taken.push(label);
    const title = `${Object.values(cell.values).join(", ")}: ${percentText(cell.result.accuracy)} for ${text(cell.expense)}`;
    return html`<a href="${hrefOf(cell)}" class="${cell.best_tradeoff && "best"}"><title>${title}</title><circle cx="${dot.x}" cy="${dot.y}" r="5"/><text x="${label.x}" y="${label.y + 4}" text-anchor="middle">${markOf(cell)}</text></a>`;
  });
  return html`<svg viewBox="0 0 480 238" aria-label="Each cell's accuracy against what it spent">${rules}${ticks}<polyline points="${frontier.join(" ")}"/>${points}</svg>`;
}

/** To one significant digit. */
function roundedUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return Math.ceil(value / unit) * unit;
}

/** The place beside a dot that covers the fewest other dots and labels. */
function freePlace(dot: Point, taken: Point[]): Point {
  const covered = ({ x, y }: Point): number =>
    taken.filter((other) => Math.abs(other.x - x) < LABEL_SIZE.x && Math.abs(other.y - y) < LABEL_SIZE.y).length;
  return LABEL_OFFSETS.map(({ x, y }) => ({ x: dot.x + x, y: dot.y + y })).reduce((best, place) =>
    covered(place) < covered(best) ? place : best,
  );
}
