import type { VNode } from "preact";
import type { EvalResult } from "../../core/contract/result.js";
import * as words from "../../green/analysis/wording.js";
import type { RunData, RunsPage } from "../data.js";
import { attemptsOf } from "./filters.js";
import { Axis, Card, Command, Interval, TaskLink, Track, Warnings } from "./parts.js";

const { countText, percentText, plural, secondsText } = words;

export function Headline({ page, run }: { page: RunsPage; run: RunData }): VNode {
  const { result, state, commands } = run;
  const facts: words.Fact[] = [
    ["Time left", state === "running" ? run.timeLeft : ""],
    ...words.repeatFacts(result),
    ["Errors", `${countText(result.errors)}${result.timeouts ? ` (${result.timeouts} timed out)` : ""}`],
    ...words.incidentFacts(result),
    ["Average time", run.isTimed ? secondsText(result.avg_time) : ""],
    ["Time in all", run.isTimed ? secondsText(result.time_used) : ""],
    ...words.usageFacts(result.usage),
  ];
  const items = facts
    .filter(([, value]) => value)
    .map(([name, value]) => (
      <div key={name}>
        <dt>{name}</dt>
        <dd>{value}</dd>
      </div>
    ));
  const running = state === "running" ? attemptsOf(page, run).filter((each) => each.state === "running") : [];
  const now = running.map(({ line, repeat, text, seconds }) => (
    <li key={`${repeat} ${line.key}`}>
      <TaskLink line={line} repeat={repeat} />
      <span class="latest muted">{line.question}</span>
      <span class="latest">{text}</span>
      <span class="value">{seconds !== undefined && secondsText(seconds)}</span>
    </li>
  ));
  return (
    <>
      <Warnings texts={words.warningsOf({ ...result, complete: true })} />
      <div class="card hero">
        <div>
          {state === "finished" ? <Score result={result} /> : <Progress {...run} />}
          {state === "stopped" && commands?.resume && (
            <>
              <p class="note">To go on:</p>
              <Command text={commands.resume} />
            </>
          )}
        </div>
        <dl class="facts row">{items}</dl>
      </div>
      {now.length > 0 && (
        <Card title="Running now">
          <ul class="now">{now}</ul>
        </Card>
      )}
    </>
  );
}

const unitOf = ({ repeat }: EvalResult): string => (repeat > 1 ? "attempt" : "task");

function Score({ result }: { result: EvalResult }): VNode {
  const { score, accuracy, accuracy_ci95: range } = result;
  const tally = `${countText(score ?? 0)} of ${plural(result.max_score ?? 0, unitOf(result))} right`;
  return accuracy === null || range === null ? (
    <>
      <p class="eyebrow">No accuracy</p>
      <p class="score small">{score === null ? plural(result.task_results.length, "attempt") : tally}</p>
      <p class="note">There is no accuracy, since {words.noAccuracyReason(result)}.</p>
    </>
  ) : (
    <>
      <p class="eyebrow">{result.repeat > 1 ? "Mean accuracy" : "Accuracy"}</p>
      <p class="score">{percentText(accuracy)}</p>
      <p class="tally">
        {tally} <span class="muted">· 95% interval {words.intervalText(range)}</span>
      </p>
      <Interval percent={accuracy} range={range} />
      <Axis />
    </>
  );
}

/** `soFar` is the accuracy of the attempts that have a verdict. */
type Ended = { parts: Record<string, number>; total: number; soFar: number | null };

export function progressOf({ task_results: rows, unfinished }: EvalResult): Ended {
  const [correct = 0, wrong = 0, unscored = 0] = [true, false, null].map(
    (verdict) => rows.filter((row) => row.is_correct === verdict).length,
  );
  const soFar = correct + wrong > 0 ? (100 * correct) / (correct + wrong) : null;
  return { parts: { correct, wrong, unscored, unfinished }, total: rows.length + unfinished, soFar };
}

function Progress({ result, state }: RunData): VNode {
  const isRunning = state === "running";
  const { parts, total, soFar } = progressOf(result);
  const ended = `${countText(result.task_results.length)} of ${plural(total, unitOf(result))} ended`;
  const right = soFar !== null && `${countText(parts.correct ?? 0)} right`;
  return (
    <>
      <p class={isRunning ? "eyebrow live" : "eyebrow"}>{isRunning ? "Running" : "Stopped"}</p>
      {isRunning && right ? (
        <>
          <p class="score">
            {percentText(soFar)} <small>right so far</small>
          </p>
          <p class="tally">
            {ended} <span class="muted">· {right}</span>
          </p>
        </>
      ) : (
        <p class="score small">{ended}</p>
      )}
      {!isRunning && (
        <p class="tally">
          {right && `Of those, ${right}. `}There is no accuracy, since the run stopped before its end.
        </p>
      )}
      <Track parts={parts} total={total} />
    </>
  );
}
