import type { VNode } from "preact";
import type { Setting } from "../../green/analysis/comparison/types.js";
import { sidesTable, timeSentence, unsharedLines } from "../../green/analysis/comparison/wording.js";
import { conclusionOf, type Pair, solePair, testText } from "../../green/analysis/paired-test.js";
import { intervalText, percentText, plural } from "../../green/analysis/wording.js";
import type { RunData, RunsPage } from "../data.js";
import { change } from "./address.js";
import { filterBy, resultLabels } from "./filters.js";
import { Axis, Badge, Button, Card, Caveats, Interval, Table, Warnings } from "./parts.js";

export function Versus({ page, pairs, baseline }: { page: RunsPage; pairs: Pair[]; baseline: number }): VNode {
  const given = page.versus?.comparison ?? "";
  if (typeof given === "string") return <Warnings texts={[`These runs have no paired test. ${given}`]} />;
  const runs = given.runs.map((side, at) => ({ ...side, label: page.runs[at]?.shortName ?? "" }));
  const comparison = { ...given, pairs, runs };
  const { differences } = comparison;
  const { head, rows, note } = sidesTable(comparison);
  const [pair, caveats] = [solePair(comparison), [...comparison.caveats, ...unsharedLines(comparison)]];
  const sides = comparison.runs.map(({ side, label, accuracy, accuracy_ci95: range }) => (
    <>
      <span class="name">
        <Badge side={side} name={label} />
      </span>
      <Interval percent={accuracy} range={range} />
      <span>
        <strong>{percentText(accuracy)}</strong> <span class="muted">{intervalText(range)}</span>
      </span>
    </>
  ));
  return (
    <>
      <label class="row controls">
        Baseline
        <select aria-label="Baseline" onChange={({ currentTarget }) => change({ baseline: currentTarget.value })}>
          {page.runs.map(({ side, shortName }, at) => (
            <option value={side} selected={at === baseline}>
              {side}: {shortName}
            </option>
          ))}
        </select>
      </label>
      <Card title={`Accuracy on the ${plural(comparison.shared_tasks, "shared task")}, with 95% intervals`}>
        <div class="sides">
          {sides}
          <span />
          <Axis />
        </div>
        {pair && <Outcomes pair={pair} />}
      </Card>
      <Card title="Figures" note={note}>
        <Table rows={[head, ...rows]} firstNumber={3} />
      </Card>
      <Card title="Settings that differ" note={differences.length === 0 && "Every recorded setting is the same."}>
        {differences.length > 0 && <SettingsTable settings={differences} runs={page.runs} />}
      </Card>
      <Caveats texts={caveats} />
    </>
  );
}

function Outcomes({ pair }: { pair: Pair }): VNode {
  const { a, b } = pair;
  const hasRepeats = pair.test !== "mcnemar";
  const tile = (result: string, count: number, meaning: string): VNode => (
    <Button class={result} onClick={() => filterBy({ result })}>
      <strong>{count}</strong> {resultLabels[result]} <p class="note">{meaning}</p>
    </Button>
  );
  return (
    <>
      <p class="conclusion">{conclusionOf(pair, a, b)}</p>
      <p class="muted">
        {testText(pair)}. {timeSentence(pair)}
      </p>
      <div class="tiles row">
        {tile("fixed", pair.only_b, hasRepeats ? `right more often in ${b}` : `wrong in ${a}, right in ${b}`)}
        {tile("broken", pair.only_a, hasRepeats ? `right less often in ${b}` : `right in ${a}, wrong in ${b}`)}
        {tile("both", pair.both, hasRepeats ? "as often in both" : "in both runs")}
        {tile("neither", pair.neither, "in both runs")}
      </div>
    </>
  );
}

export function SettingsTable({ runs, settings }: { runs: RunData[]; settings: Setting[] }): VNode {
  const head = ["Setting", ...runs.map(({ side, shortName }) => <Badge side={side} name={shortName} />)];
  const rows = settings.map(({ name, values }) => [
    <code>{name}</code>,
    ...values.map((value) => value ?? <span class="muted">not recorded</span>),
  ]);
  return <Table rows={[head, ...rows]} />;
}
