import { minBy } from "es-toolkit";
import type { VNode } from "preact";
import type { SweepCell, SweepResult } from "../../green/analysis/sweep/types.js";
import * as words from "../../green/analysis/sweep/wording.js";
import { percentText } from "../../green/analysis/wording.js";
import type { SweepData } from "../data.js";
import { Card, Caveats, Command, runsUrl, Table } from "./parts.js";

type Point = [x: number, y: number];

const PLOT = { left: 46, right: 440, top: 22, bottom: 200 };
/** Where a label's centre may stand from its dot, the best place first. */
const LABEL_OFFSETS = [-14, 0, 14].flatMap((y) => [0, 17, -17].flatMap((x): Point[] => (x || y ? [[x, y]] : [])));
const STATES = { finished: "Finished", running: "Running", stopped: "Stopped before its end" };

export function Sweep({ sweep: { name, result, state, resume, runs } }: { sweep: SweepData }): VNode {
  const hrefOf = (at: number): string | undefined => runs && runsUrl(runs.slice(at, at + 1));
  const [head = [], ...rows] = words.cellsTable(result);
  const linked = rows.map(([mark, ...rest], at) => [runs ? <a href={hrefOf(at)}>{mark}</a> : mark, ...rest]);
  return (
    <section class="sweep">
      <Card title={`Sweep ${name}`} note={runs && <a href={runsUrl(runs)}>Compare all cells, task by task</a>}>
        <p class="tally">
          {STATES[state]}: {words.sweepScope(result)}.
        </p>
        {state === "stopped" && resume && <Command text={resume} />}
        <Table rows={[head, ...linked]} firstNumber={1 + Object.keys(result.cells[0]?.values ?? {}).length} />
      </Card>
      {result.effects.length > 0 && (
        <div class="findings">
          <Card title="Effects" note={words.EFFECTS_NOTE}>
            <Table rows={words.effectsTable(result)} firstNumber={2} />
          </Card>
          <Card title={`Accuracy against ${words.expenses[result.expense_unit].title}`} note={words.TRADEOFF_NOTE}>
            <Chart sweep={result} hrefOf={hrefOf} />
          </Card>
        </div>
      )}
      {runs && <Caveats texts={result.caveats} />}
    </section>
  );
}

/** Each cell's accuracy against what it spent, with a line through the best trade-offs. */
function Chart({ sweep, hrefOf }: { sweep: SweepResult; hrefOf(at: number): string | undefined }): VNode {
  const { bottom, top, right: greatest } = words.chartRange(sweep);
  const unit = 10 ** Math.floor(Math.log10(greatest));
  const [right, { text }] = [Math.ceil(greatest / unit) * unit, words.expenses[sweep.expense_unit]];
  const x = (expense: number): number => Math.round(PLOT.left + ((PLOT.right - PLOT.left) * expense) / right);
  const y = (accuracy: number): number =>
    Math.round(PLOT.bottom - ((PLOT.bottom - PLOT.top) * (accuracy - bottom)) / (top - bottom));
  const dotOf = ({ expense, result }: SweepCell): Point => [x(expense), y(result.accuracy ?? 0)];
  const taken = sweep.cells.map(dotOf);
  const covered = ([x, y]: Point): number =>
    taken.filter(([left, top]) => Math.abs(left - x) < 17 && Math.abs(top - y) < 13).length;
  const points = sweep.cells.map((cell, at) => {
    const [cx, cy] = dotOf(cell);
    const places = LABEL_OFFSETS.map(([x, y]): Point => [cx + x, cy + y]);
    const label = minBy(places, covered) ?? dotOf(cell);
    taken.push(label);
    return (
      <a href={hrefOf(at)} class={cell.best_tradeoff ? "best" : ""}>
        <title>
          {Object.values(cell.values).join(", ")}: {percentText(cell.result.accuracy)} for {text(cell.expense)}
        </title>
        <circle cx={cx} cy={cy} r="5" />
        <text x={label[0]} y={label[1] + 4}>
          {words.markOf(cell)}
        </text>
      </a>
    );
  });
  const best = sweep.cells.filter((cell) => cell.best_tradeoff).sort((a, b) => a.expense - b.expense);
  return (
    <svg viewBox="0 0 480 238" text-anchor="middle" aria-label="Each cell's accuracy against what it spent">
      {[bottom, (bottom + top) / 2, top].map((accuracy) => (
        <>
          <path class="rule" d={`M${PLOT.left} ${y(accuracy)}H${PLOT.right}`} />
          <text x={PLOT.left - 24} y={y(accuracy) + 4}>
            {accuracy}%
          </text>
        </>
      ))}
      {[0, right / 2, right].map((expense) => (
        <text x={x(expense)} y={PLOT.bottom + 32}>
          {text(expense).replace(/(\.\d\d+?)0+$/, "$1")}
        </text>
      ))}
      <polyline points={best.map(dotOf).join(" ")} />
      {points}
    </svg>
  );
}
