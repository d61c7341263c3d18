import { causeLabels } from "../green/analysis/diagnosis.js";
import { countText, plural, secondsText, shareText, shortId } from "../green/analysis/wording.js";
import { opinionCauses } from "../green/store/opinions.js";
import { isTimed } from "../green/store/records.js";
import { type Analysis, type AttemptInfo, allAttempts, attachmentType, unreadTraces } from "./analysis.js";
import { type Content, card, filterButton, groupBy, type Html, html, table, taskLink } from "./html.js";

type Fill = "correct" | "wrong" | "unscored" | "unfinished";

interface Bar {
  label: string;
  /** Counts by the class that colours them. */
  parts: Partial<Record<Fill, number>>;
  value: string;
  /** The filters of the task table that a click sets. */
  filter: Record<string, string>;
  below?: Content;
}

export interface ChartOptions {
  isPublic: boolean;
  /** Beside other runs, a bar filters for its own run. */
  isOneOfSeveral: boolean;
}

const MAX_TOOLS = 20;
const MAX_TIME_BARS = 7;
const MAX_ADVICE = 2;
const timeEdges = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600];

export function charts(analysis: Analysis, { isPublic, isOneOfSeveral }: ChartOptions): Content {
  const attempts = allAttempts(analysis);
  if (attempts.length === 0) return null;
  const scope: Bar["filter"] = isOneOfSeveral ? { run: analysis.side } : {};
  const withShares = analysis.result.accuracy !== null;
  const chart = (title: string, list: Bar[], note: Content): Content =>
    list.length > 0 && card(title, bars(list, scope), note);
  const unread = unreadTraces(analysis);
  const unreadNote = unread > 0 && `Still reading ${plural(unread, "trace")}…`;
  const causeNote = unreadNote || "Hints. They never change a score.";
  const models = [...groupBy(attempts, ({ opinion }) => opinion?.model).keys()].join(", ");
  const opinionNote = `The opinion of ${models}, which read each trace beside the gold. It may be wrong, and changes no score.`;
  const files = byAttachment(attempts, withShares);
  return html`<div class="cards">
    ${chart("By level", byLevel(attempts, withShares), legend(analysis))}
    ${chart("Failures by cause", byCause(attempts), causeNote)}
    ${isTimed(analysis.run) && chart("By time", byTime(attempts, withShares), null)}
    ${files.some(({ filter }) => filter.file !== "none") && chart("By attachment type", files, null)}
    ${toolCard(analysis, scope, unreadNote)}
    ${chart("Why it failed, in a model's opinion", byOpinion(attempts, isPublic), opinionNote)}
  </div>`;
}

function legend({ result }: Analysis): Content {
  const key = (fill: Fill, text: string): Html => html`<span class="key ${fill}">${text}</span>`;
  const ended = result.score === null ? key("unscored", "Ended") : [key("correct", "Right"), key("wrong", "Not right")];
  return [ended, !result.complete && key("unfinished", "Not finished")];
}

function bars(list: Bar[], scope: Bar["filter"]): Html {
  const maxTotal = Math.max(1, ...list.map(totalOf));
  const items = list.map(({ label, parts, value, filter, below }) => {
    const body = html`<span>${label}</span>${track(parts, maxTotal)}<span class="value">${value}</span>`;
    return html`<li>${filterButton("bar", { ...scope, ...filter }, label, body)}${below}</li>`;
  });
  return html`<ul class="bars">${items}</ul>`;
}

export function track(parts: Bar["parts"], total: number): Html {
  const fills = Object.entries(parts).map(
    ([fill, count]) => count > 0 && html`<i class="${fill}" style="width:${((100 * count) / total).toFixed(2)}%"></i>`,
  );
  return html`<span class="track" aria-hidden="true">${fills}</span>`;
}

function totalOf({ parts }: Bar): number {
  return Object.values(parts).reduce((total, count) => total + count, 0);
}

export function fillsOf(attempts: AttemptInfo[]): Record<Fill, number> {
  const count = (verdict: boolean | null | undefined): number =>
    attempts.filter(({ row }) => row?.is_correct === verdict).length;
  return { correct: count(true), wrong: count(false), unscored: count(null), unfinished: count(undefined) };
}

function resultBar(label: string, filter: Bar["filter"], attempts: AttemptInfo[], withShares: boolean): Bar {
  const parts = fillsOf(attempts);
  const scored = attempts.filter(({ task, row }) => (row ? row.is_correct : task.gold) !== null).length;
  const share = withShares ? shareText(parts.correct, scored) : `${parts.correct}/${scored}`;
  return { label, filter, parts, value: scored === 0 ? countText(attempts.length) : share };
}

function byLevel(attempts: AttemptInfo[], withShares: boolean): Bar[] {
  return [...groupBy(attempts, ({ task }) => task.level)]
    .sort(([a], [b]) => a - b)
    .map(([level, group]) => resultBar(`Level ${level}`, { level: String(level) }, group, withShares));
}

function byAttachment(attempts: AttemptInfo[], withShares: boolean): Bar[] {
  return [...groupBy(attempts, ({ task }) => attachmentType(task))]
    .map(([file, group]) => resultBar(file, { file }, group, withShares))
    .sort((a, b) => totalOf(b) - totalOf(a));
}

function failureBar(label: string, filter: Bar["filter"], { length }: AttemptInfo[]): Bar {
  return { label, filter, parts: { wrong: length }, value: countText(length) };
}

function byCause(attempts: AttemptInfo[]): Bar[] {
  return [...groupBy(attempts, ({ digest }) => digest?.diagnosis?.cause)]
    .map(([cause, group]) => failureBar(causeLabels[cause], { cause }, group))
    .sort((a, b) => totalOf(b) - totalOf(a));
}

/** Advice may quote the question, so a public report has only the counts. */
function byOpinion(attempts: AttemptInfo[], isPublic: boolean): Bar[] {
  const advice = ({ task, repeat, opinion }: AttemptInfo): Html =>
    html`<p class="advice">${taskLink(task.task_id, repeat, shortId(task.task_id))} ${opinion?.advice}</p>`;
  return [...groupBy(attempts, ({ opinion }) => opinion?.cause)]
    .map(([opinion, group]) => ({
      ...failureBar(opinionCauses[opinion][0], { opinion }, group),
      below:
        !isPublic &&
        [...new Map(group.map((each) => [each.opinion?.advice, each])).values()].slice(0, MAX_ADVICE).map(advice),
    }))
    .sort((a, b) => totalOf(b) - totalOf(a));
}

/** The slow end is the one of interest, so the quickest attempts share the first bar. */
function byTime(attempts: AttemptInfo[], withShares: boolean): Bar[] {
  const bins = groupBy(attempts, ({ row }) => row && timeEdges.findLastIndex((edge) => edge <= row.elapsed_time) + 1);
  if (bins.size === 0) return [];
  const last = Math.max(...bins.keys());
  const first = Math.max(Math.min(...bins.keys()), last - MAX_TIME_BARS + 1);
  const ended = Array.from({ length: last - first + 1 }, (_, at) => {
    const bin = first + at;
    const group = [...bins].filter(([other]) => Math.max(first, other) === bin).flatMap(([, each]) => each);
    const [from, to] = [at === 0 && bin < timeEdges.length ? undefined : timeEdges[bin - 1], timeEdges[bin]];
    return resultBar(timeLabel(from, to), { time: `${from ?? 0}-${to ?? ""}` }, group, withShares);
  });
  const unfinished = attempts.filter(({ row }) => !row).length;
  const rest = { label: "not finished", filter: { result: "unfinished" }, parts: { unfinished } };
  return [...ended, { ...rest, value: countText(unfinished) }].filter((bar) => totalOf(bar) > 0);
}

function timeLabel(from: number | undefined, to: number | undefined): string {
  const [size, unit] = (from ?? to ?? 0) >= 60 ? [60, "min"] : [1, "s"];
  if (to === undefined) return `${(from ?? 0) / size} ${unit} or more`;
  return `${from === undefined ? "under" : `${from / size} to`} ${to / size} ${unit}`;
}

function toolCard({ tools }: Analysis, scope: Bar["filter"], note: Content): Content {
  if (tools.length === 0) return null;
  const rows = tools.slice(0, MAX_TOOLS).map(({ name, calls, failures, seconds }) => {
    const tool = name.slice(0, 64);
    const button = filterButton("link", { ...scope, tool }, tool, html`<code>${tool}</code>`);
    return [button, countText(calls), countText(failures), secondsText(seconds), secondsText(seconds / calls)];
  });
  const more = tools.length > MAX_TOOLS ? `The ${MAX_TOOLS} most used of ${tools.length}.` : undefined;
  return card("Tools", table("Tools", ["Tool", "Calls", "Failed", "Time", "Per call"], rows, 1), note || more);
}
