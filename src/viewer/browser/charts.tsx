import type { ComponentChildren, VNode } from "preact";
import { countText, plural, secondsText, shareText } from "../../green/analysis/wording.js";
import type { AttemptLine, RunData, RunsPage, TaskLine } from "../data.js";
import { attemptsOf, filterBy } from "./filters.js";
import { Button, Card, Table, TaskLink, Track } from "./parts.js";

type Attempt = AttemptLine & { line: TaskLine };
type Group = [value: string, attempts: Attempt[]];

const MAX_TOOLS = 20;
const MAX_TIME_BARS = 7;
const MAX_ADVICE = 2;
const TIME_EDGES = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600];
const VALUE_OF = {
  level: ({ line }: Attempt): string => String(line.level),
  file: ({ line }: Attempt): string => line.file,
  cause: ({ cause }: Attempt): string | undefined => cause,
  opinion: ({ opinion }: Attempt): string | undefined => opinion,
};

export function Charts({ page, run }: { page: RunsPage; run: RunData }): VNode {
  const attempts = attemptsOf(page, run);
  const scope: Record<string, string> = page.runs.length > 1 ? { run: run.side } : {};
  function groupsBy(filter: keyof typeof VALUE_OF): Group[] {
    const groupOf = VALUE_OF[filter];
    return [...new Set(attempts.flatMap((attempt) => groupOf(attempt) ?? []))]
      .map((value): Group => [value, attempts.filter((attempt) => groupOf(attempt) === value)])
      .sort(([a, ofA], [b, ofB]) => (filter === "level" ? Number(a) - Number(b) : ofB.length - ofA.length));
  }

  function chart(title: string, filter: keyof typeof VALUE_OF | "time", note?: ComponentChildren): VNode | false {
    const groups = filter === "time" ? byTime(attempts) : groupsBy(filter);
    const most = Math.max(...groups.map(([, group]) => group.length));
    const bars = groups.map(([value, group]) => {
      const count = (verdict: boolean | null | undefined): number =>
        group.filter(({ isRight }) => isRight === verdict).length;
      const parts = { correct: count(true), wrong: count(false), unscored: count(null), unfinished: count(undefined) };
      const awaited = group.filter(({ isRight, line }) => isRight === undefined && line.hasGold);
      const scored = parts.correct + parts.wrong + awaited.length;
      const share = run.result.accuracy === null ? `${parts.correct}/${scored}` : shareText(parts.correct, scored);
      const advised = new Map(
        group.flatMap((each) => (filter === "opinion" && each.advice ? [[each.advice, each]] : [])),
      );
      return (
        <li key={value}>
          <Button class="bar" title="Show these tasks" onClick={() => filterBy({ ...scope, [filter]: value })}>
            <span>{filterLabel(page, filter, value)}</span>
            <Track parts={parts} total={most} />
            <span class="value">{scored === 0 || filter in page.labels ? countText(group.length) : share}</span>
          </Button>
          {[...advised.values()].slice(0, MAX_ADVICE).map(({ line, repeat, advice }) => (
            <p class="advice note">
              <TaskLink line={line} repeat={repeat} /> {advice}
            </p>
          ))}
        </li>
      );
    });
    return (
      bars.length > 0 && (
        <Card title={title} note={note}>
          <ul class="bars">{bars}</ul>
        </Card>
      )
    );
  }

  const unread = run.unreadTraces > 0 && `Still reading ${plural(run.unreadTraces, "trace")}…`;
  const keys = {
    ...(run.result.score === null ? { unscored: "Ended" } : { correct: "Right", wrong: "Not right" }),
    ...(!run.result.complete && { unfinished: "Not finished" }),
  };
  const legend = Object.entries(keys).map(([fill, text]) => <span class={`key ${fill}`}>{text}</span>);
  const tools = run.tools.slice(0, MAX_TOOLS).map(({ name, calls, failures, seconds }) => [
    <Button class="link" onClick={() => filterBy({ ...scope, tool: name })}>
      <code>{name}</code>
    </Button>,
    ...[countText(calls), countText(failures), secondsText(seconds), secondsText(seconds / calls)],
  ]);
  const toolsNote = run.tools.length > MAX_TOOLS && `The ${MAX_TOOLS} most used of ${run.tools.length}.`;
  const opinionNote = `The opinion of ${run.opinionModels}, which read each trace beside the gold. It may be wrong, and changes no score.`;
  return (
    <div class="cards">
      {chart("By level", "level", legend)}
      {chart("Failures by cause", "cause", unread || "Hints. They never change a score.")}
      {run.isTimed && chart("By time", "time")}
      {attempts.some(({ line }) => line.file !== "none") && chart("By attachment type", "file")}
      {tools.length > 0 && (
        <Card title="Tools" note={unread || toolsNote}>
          <Table rows={[["Tool", "Calls", "Failed", "Time", "Per call"], ...tools]} firstNumber={1} />
        </Card>
      )}
      {chart("Why it failed, in a model's opinion", "opinion", opinionNote)}
    </div>
  );
}

/** The slow end is the one of interest, so the quickest attempts share the first bar. */
function byTime(attempts: Attempt[]): Group[] {
  const ended = attempts.filter(({ isRight }) => isRight !== undefined);
  const binOf = ({ seconds = 0 }: Attempt): number => TIME_EDGES.findLastIndex((edge) => edge <= seconds) + 1;
  const used = [...new Set(ended.map(binOf))].sort((a, b) => a - b);
  const first = Math.max(used[0] ?? 0, (used.at(-1) ?? 0) - MAX_TIME_BARS + 1);
  return [...new Set(used.map((bin) => Math.max(bin, first)))].map((bin) => [
    `${bin === first && bin < TIME_EDGES.length ? 0 : TIME_EDGES[bin - 1]}-${TIME_EDGES[bin] ?? ""}`,
    ended.filter((attempt) => Math.max(binOf(attempt), first) === bin),
  ]);
}

export function filterLabel({ labels }: RunsPage, filter: string, value: string): string {
  if (filter === "level") return `Level ${value}`;
  if (filter === "cause" || filter === "opinion") return labels[filter][value] ?? value;
  if (filter !== "time") return value;
  const [from = 0, to = 0] = value.split("-").map(Number);
  const [size, unit] = (from || to) >= 60 ? [60, "min"] : [1, "s"];
  return to ? `${from ? `${from / size} to` : "under"} ${to / size} ${unit}` : `${from / size} ${unit} or more`;
}
