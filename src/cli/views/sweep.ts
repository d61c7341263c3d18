import type { SweepResult } from "../../green/analysis/sweep/types.js";
import {
  cellsTable,
  EFFECTS_NOTE,
  effectsTable,
  sweepScope,
  TRADEOFF_NOTE,
  textChart,
} from "../../green/analysis/sweep/wording.js";
import { caveatsView, columns, paragraphs, wrapped } from "./layout.js";

export function sweepView(sweep: SweepResult): string {
  const { effects, caveats } = sweep;
  return paragraphs(
    `${sweepScope(sweep)}:\n${columns(cellsTable(sweep))}`,
    effects.length > 0 && `${columns(effectsTable(sweep))}\n${wrapped(EFFECTS_NOTE, 0)}`,
    effects.length > 0 && `${textChart(sweep)}\n${TRADEOFF_NOTE}`,
    caveatsView(caveats),
  );
}
