import type { ComponentChildren, VNode } from "preact";
import { countText, plural, secondsText, shareText, shortId } from "../../green/analysis/wording.js";
import type { AttemptLine, RunData, RunsPage, TaskLine } from "../data.js";
import { openTask } from "./address.js";
import { filterBy } from "./filters.js";
import { Button, Card, Table, Track } from "./parts.js";

type Attempt = AttemptLine & { line: TaskLine };
/** A filter's value, and the attempts that have it. */
type Group = [value: string, attempts: Attempt[]];

const MAX_TOOLS = 20;
const MAX_TIME_BARS = 7;
const MAX_ADVICE = 2;
const TIME_EDGES = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600];

export function Charts({ page, run }: { page: RunsPage; run: RunData }): VNode {
  const attempts = page.lines.flatMap((line) =>
    line.attempts.flatMap((each) => (page.runs[each.run] === run ? { ...each, line } : [])),
  );
  const scope: Record<string, string> = page.runs.length > 1 ? { run: run.side } : {};
  const by = (groupOf: (attempt: Attempt) => string | undefined): Group[] =>
    [...new Set(attempts.flatMap((attempt) => groupOf(attempt) ?? []))]
      .map((value): Group => [value, attempts.filter((attempt) => groupOf(attempt) === value)])
      .sort(([, a], [, b]) => b.length - a.length);

  function chart(title: string, filter: string, groups: Group[], note?: ComponentChildren): VNode | false {
    const most = Math.max(...groups.map(([, group]) => group.length));
    const bars = groups.map(([value, group]) => {
      const count = (verdict: boolean | null | undefined): number =>
        group.filter(({ isRight }) => isRight === verdict).length;
      const parts = { correct: count(true), wrong: count(false), unscored: count(null), unfinished: count(undefined) };
      const scored = group.filter(({ isRight, line }) =>
        isRight === undefined ? line.hasGold : isRight !== null,
      ).length;
      const share = run.result.accuracy === null ? `${parts.correct}/${scored}` : shareText(parts.correct, scored);
      const advised =
        filter === "opinion"
          ? [...new Map(group.flatMap((each) => (each.advice ? [[each.advice, each]] : []))).values()]
          : [];
      return (
        <li key={value}>
          <Button class="bar" title="Show these tasks" onClick={() => filterBy({ ...scope, [filter]: value })}>
            <span>{filterLabel(page, filter, value)}</span>
            <Track parts={parts} total={most} />
            <span class="value">{scored === 0 || filter in page.labels ? countText(group.length) : share}</span>
          </Button>
          {advised.slice(0, MAX_ADVICE).map(({ line, repeat, advice }) => (
            <p class="advice note">
              <Button class="link id" onClick={() => openTask(line.key, String(repeat))}>
                {shortId(line.id)}
              </Button>{" "}
              {advice}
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
  const files = by(({ line }) => line.file);
  const tools = run.tools.slice(0, MAX_TOOLS).map(({ name, calls, failures, seconds }) => [
    <Button class="link" onClick={() => filterBy({ ...scope, tool: name })}>
      <code>{name}</code>
    </Button>,
    ...[countText(calls), countText(failures), secondsText(seconds), secondsText(seconds / calls)],
  ]);
  const opinionNote = `The opinion of ${run.opinionModels}, which read each trace beside the gold. It may be wrong, and changes no score.`;
  return (
    <div class="cards">
      {chart(
        "By level",
        "level",
        by(({ line }) => String(line.level)).sort(([a], [b]) => Number(a) - Number(b)),
        legend,
      )}
      {chart(
        "Failures by cause",
        "cause",
        by(({ cause }) => cause),
        unread || "Hints. They never change a score.",
      )}
      {run.isTimed && chart("By time", "time", byTime(attempts.filter(({ isRight }) => isRight !== undefined)))}
      {files.some(([type]) => type !== "none") && chart("By attachment type", "file", files)}
      {tools.length > 0 && (
        <Card
          title="Tools"
          note={unread || (run.tools.length > MAX_TOOLS && `The ${MAX_TOOLS} most used of ${run.tools.length}.`)}
        >
          <Table rows={[["Tool", "Calls", "Failed", "Time", "Per call"], ...tools]} firstNumber={1} />
        </Card>
      )}
      {chart(
        "Why it failed, in a model's opinion",
        "opinion",
        by(({ opinion }) => opinion),
        opinionNote,
      )}
    </div>
  );
}

/** The slow end is the one of interest, so the quickest attempts share the first bar. */
function byTime(ended: Attempt[]): Group[] {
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
  if (filter !== "time")
    return (filter === "cause" || filter === "opinion" ? labels[filter][value] : undefined) ?? value;
  const [from = 0, to = 0] = value.split("-").map(Number);
  const [size, unit] = (from || to) >= 60 ? [60, "min"] : [1, "s"];
  return to ? `${from ? `${from / size} to` : "under"} ${to / size} ${unit}` : `${from / size} ${unit} or more`;
}
