import type { ComponentChildren, VNode } from "preact";
import { countText, moneyText, percentText, plural, scopeText } from "../../green/analysis/wording.js";
import { type ListedRun, type ListPage, MAX_RUNS } from "../data.js";
import { change } from "./address.js";
import { progressOf } from "./headline.js";
import { Button, type PageProps, runsUrl, startText, Table, Track } from "./parts.js";
import { Sweep } from "./sweep.js";

export function RunList({ page: { root, runs, sweeps, isSweep }, address, banner }: PageProps<ListPage>): VNode {
  // The oldest run comes first, and so is the baseline.
  const ticked = runs.flatMap(({ name }) => (address.getAll("tick").includes(name) ? name : [])).reverse();
  const tick = (name: string): void =>
    change({ tick: ticked.includes(name) ? ticked.filter((other) => other !== name) : [...ticked, name] }, "replace");
  const hint =
    ticked.length < 2
      ? "Tick runs to compare them"
      : ticked.length > MAX_RUNS && `One page compares at most ${MAX_RUNS} runs`;
  const sections = sweeps.map((sweep) =>
    typeof sweep === "string" ? <p class="warnings">{sweep}</p> : <Sweep key={sweep.name} sweep={sweep} />,
  );
  const box = (name: string): VNode => (
    <input type="checkbox" aria-label={`Compare ${name}`} checked={ticked.includes(name)} onChange={() => tick(name)} />
  );
  const rows = runs.map(({ name, run }) =>
    typeof run === "string" ? ["", name, run] : [box(name), ...cellsOf(name, run)],
  );
  const head = ["", "Run", "Model", "State", "Accuracy", "Cost"];
  return (
    <>
      <header class="top sticky row spread controls">
        <div>
          <h1>Runs</h1>
          <p class="muted">
            {plural(runs.length, "run")} in <code>{root}</code>
            {!isSweep && sweeps.length > 0 && `, with ${plural(sweeps.length, "sweep")} below`}
          </p>
        </div>
        <Button class="primary" disabled={Boolean(hint)} onClick={() => location.assign(runsUrl(ticked))}>
          {hint || `Compare ${ticked.length} runs`}
        </Button>
      </header>
      <main>
        {isSweep && sections}
        <div class="card" id="run-list">
          {runs.length > 0 && <Table rows={[head, ...rows]} firstNumber={4} />}
          {runs.length === 0 && (
            <p class="note">There is no run here yet. One that gaia launch starts appears by itself.</p>
          )}
        </div>
        {/* In a folder of many runs, old sweeps must not push a running run off the screen. */}
        {!isSweep && sections}
      </main>
      {banner}
    </>
  );
}

function cellsOf(name: string, run: ListedRun): ComponentChildren[] {
  const { label, agent, startedAt, result, state } = run;
  const { parts, total, soFar } = progressOf(result);
  const ended = `${countText(result.task_results.length)} of ${countText(total)} ended`;
  const accuracy = state === "running" ? soFar : result.accuracy;
  const tally =
    state === "finished" &&
    result.score !== null &&
    `${countText(result.score)} of ${countText(result.max_score ?? 0)} right`;
  const note = (text: string | false): VNode => <p class="note">{text}</p>;
  return [
    [
      <a href={runsUrl([name])}>{label ?? name}</a>,
      note(`${label && label !== name ? `${name} · ` : ""}${startText(startedAt)}`),
    ],
    [agent, note(scopeText(result))],
    [
      { finished: "Finished", running: `Running · ${ended}`, stopped: `Stopped · ${ended}` }[state],
      <Track parts={parts} total={total} />,
    ],
    [
      <strong>{accuracy === null ? "none" : percentText(accuracy)}</strong>,
      note(tally || (accuracy !== null && "so far")),
    ],
    result.usage.cost !== null && moneyText(result.usage.cost),
  ];
}
