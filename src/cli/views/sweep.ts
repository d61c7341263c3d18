import type { SweepResult } from "../../green/analysis/sweep/result.js";
import {
  cellsTable,
  EFFECTS_NOTE,
  effectsTable,
  TRADEOFF_NOTE,
  textChart,
} from "../../green/analysis/sweep/wording.js";
import { moneyText, plural, scopeText } from "../../green/analysis/wording.js";
import { columns, paragraphs, wrapped } from "./layout.js";

export function sweepView(sweep: SweepResult): string {
  const { cells, cost, effects, caveats } = sweep;
  const scope = cells[0] ? ` on ${scopeText(cells[0].result)}` : "";
  return paragraphs(
    `${plural(cells.length, "cell")}${scope}${cost === null ? "" : `, for ${moneyText(cost)}`}:\n${columns(cellsTable(sweep))}`,
    effects.length > 0 && `${columns(effectsTable(sweep))}\n${wrapped(EFFECTS_NOTE, 0)}`,
    effects.length > 0 && `${textChart(sweep)}\n${TRADEOFF_NOTE}`,
    caveats.length > 0 && `Caveats:\n${caveats.map((caveat) => `  - ${wrapped(caveat, 4)}`).join("\n")}`,
  );
}
