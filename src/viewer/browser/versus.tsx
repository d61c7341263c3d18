import type { VNode } from "preact";
import type { Setting } from "../../green/analysis/comparison/types.js";
import { sidesTable, timeSentence, unsharedLines } from "../../green/analysis/comparison/wording.js";
import { conclusionOf, type Pair, solePair, testText } from "../../green/analysis/paired-test.js";
import { intervalText, percentText, plural } from "../../green/analysis/wording.js";
import type { RunsPage } from "../data.js";
import { change } from "./address.js";
import { filterBy, resultLabels } from "./filters.js";
import { Axis, Badge, Button, Card, Interval, List, Table } from "./parts.js";

/** `names` has what tells each run from the others. */
export interface Named {
  page: RunsPage;
  names: string[];
}

export function Versus({ page, names, pairs, baseline }: Named & { pairs: Pair[]; baseline: number }): VNode {
  const given = page.versus?.comparison ?? "";
  if (typeof given === "string") return <List kind="warnings" texts={[`These runs have no paired test. ${given}`]} />;
  const comparison = { ...given, pairs, runs: given.runs.map((side, at) => ({ ...side, label: names[at] ?? "" })) };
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
          {page.runs.map(({ side }, at) => (
            <option value={side} selected={at === baseline}>
              {side}: {names[at]}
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
      <Card
        title="Settings that differ"
        note={comparison.differences.length === 0 && "Every recorded setting is the same."}
      >
        {comparison.differences.length > 0 && (
          <SettingsTable settings={comparison.differences} page={page} names={names} />
        )}
      </Card>
      {caveats.length > 0 && (
        <Card title="Caveats">
          <List kind="caveats" texts={caveats} />
        </Card>
      )}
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

export function SettingsTable({ page, names, settings }: Named & { settings: Setting[] }): VNode {
  const head = ["Setting", ...page.runs.map(({ side }, at) => <Badge side={side} name={names[at]} />)];
  const rows = settings.map(({ name, values }) => [
    <code>{name}</code>,
    ...values.map((value) => value ?? <span class="muted">not recorded</span>),
  ]);
  return <Table rows={[head, ...rows]} />;
}
