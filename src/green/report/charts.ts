import { causeLabels, causes } from "../analysis/diagnosis.js";
import { countText, secondsText, shareText } from "../analysis/wording.js";
import { type AttemptRow, isTimed } from "../store/records.js";
import { type Analysis, attachmentType } from "./analysis.js";
import { type Content, card, type Html, html, table } from "./html.js";

interface Bar {
  label: string;
  /** Counts by the class that colours them. */
  parts: Partial<Record<"correct" | "wrong" | "unscored", number>>;
  value: string;
  /** The value as a share, for a run that has an accuracy. */
  share?: string;
  /** The filter of the task table that a click sets. */
  filter?: { name: string; value: string };
}

const legend = html`<span class="key">Right</span> <span class="key">Not right</span>`;
const MOST_TOOLS = 20;
const timeEdges = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600];
const MOST_TIME_BARS = 7;

/** With `linked`, a bar filters the task table. */
export function charts(analysis: Analysis, linked: boolean): Content {
  if (analysis.run.rows.length === 0) return null;
  const chart = (title: string, list: Bar[], note: Content): Content =>
    list.length > 0 && card(title, bars(list, linked, analysis.result.accuracy !== null), note);
  const counted = analysis.result.score === null ? "Number of attempts" : legend;
  return html`<div class="cards">
    ${chart("By level", byLevel(analysis.run.rows), counted)}
    ${chart("Failures by cause", byCause(analysis), "Causes are hints, and never change a score.")}
    ${chart("By attachment type", byAttachment(analysis), counted)}
    ${isTimed(analysis.run) && chart("By time", byTime(analysis.run.rows), counted)}
    ${toolCard(analysis)}
  </div>`;
}

function bars(list: Bar[], linked: boolean, withShares: boolean): Html {
  const longest = Math.max(1, ...list.map(totalOf));
  const items = list.map(({ label, parts, value, share, filter }) => {
    const fills = Object.entries(parts).map(
      ([kind, count]) =>
        count > 0 && html`<i class="${kind}" style="width:${((100 * count) / longest).toFixed(2)}%"></i>`,
    );
    const body = html`<span>${label}</span><span class="track" aria-hidden="true">${fills}</span><span class="value">${(withShares && share) || value}</span>`;
    if (!filter || !linked) return html`<li><div class="bar">${body}</div></li>`;
    return html`<li><button type="button" class="bar" data-filter="${filter.name}" data-value="${filter.value}" title="Show these tasks">${body}</button></li>`;
  });
  return html`<ul class="bars">${items}</ul>`;
}

function totalOf({ parts }: Bar): number {
  return (parts.correct ?? 0) + (parts.wrong ?? 0) + (parts.unscored ?? 0);
}

function outcomeBar(label: string, rows: AttemptRow[]): Bar {
  const count = (verdict: boolean | null): number => rows.filter((row) => row.is_correct === verdict).length;
  const [correct, wrong, unscored] = [count(true), count(false), count(null)];
  const [parts, scored] = [{ correct, wrong, unscored }, correct + wrong];
  if (scored === 0) return { label, parts, value: countText(unscored) };
  return { label, parts, value: `${correct}/${scored}`, share: shareText(correct, scored) };
}

function groupRows<Key>(rows: AttemptRow[], keyOf: (row: AttemptRow) => Key): Map<Key, AttemptRow[]> {
  const groups = new Map<Key, AttemptRow[]>();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(row);
  }
  return groups;
}

function byLevel(rows: AttemptRow[]): Bar[] {
  return [...groupRows(rows, (row) => row.level)]
    .sort(([a], [b]) => a - b)
    .map(([level, group]) => ({
      ...outcomeBar(`Level ${level}`, group),
      filter: { name: "level", value: String(level) },
    }));
}

function byAttachment({ run, tasks }: Analysis): Bar[] {
  return [...groupRows(run.rows, (row) => attachmentType(tasks.get(row.task_id)?.file_name ?? null))]
    .map(([value, group]) => ({ ...outcomeBar(value, group), filter: { name: "file", value } }))
    .sort((a, b) => totalOf(b) - totalOf(a));
}

function byCause({ diagnoses }: Analysis): Bar[] {
  const found = [...diagnoses.values()];
  return causes
    .map((cause) => ({ cause, wrong: found.filter((diagnosis) => diagnosis.cause === cause).length }))
    .filter(({ wrong }) => wrong > 0)
    .sort((a, b) => b.wrong - a.wrong)
    .map(({ cause, wrong }) => ({
      label: causeLabels[cause],
      parts: { wrong },
      value: countText(wrong),
      filter: { name: "cause", value: cause },
    }));
}

/** The slow end is the one of interest, so the quickest attempts share the first bar. */
function byTime(rows: AttemptRow[]): Bar[] {
  const bins = groupRows(rows, (row) => timeEdges.findLastIndex((edge) => edge <= row.elapsed_time) + 1);
  const last = Math.max(...bins.keys());
  const first = Math.max(Math.min(...bins.keys()), last - MOST_TIME_BARS + 1);
  return Array.from({ length: last - first + 1 }, (_, at) => {
    const bin = first + at;
    const groups = [...bins].filter(([other]) => Math.max(first, other) === bin).map(([, group]) => group);
    const isOpenBelow = at === 0 && bin < timeEdges.length;
    return outcomeBar(timeLabel(isOpenBelow ? undefined : timeEdges[bin - 1], timeEdges[bin]), groups.flat());
  });
}

function timeLabel(from: number | undefined, to: number | undefined): string {
  const [size, unit] = (from ?? to ?? 0) >= 60 ? [60, "min"] : [1, "s"];
  if (to === undefined) return `${(from ?? 0) / size} ${unit} or more`;
  return `${from === undefined ? "under" : `${from / size} to`} ${to / size} ${unit}`;
}

function toolCard({ tools }: Analysis): Content {
  if (tools.length === 0) return null;
  const rows = tools
    .slice(0, MOST_TOOLS)
    .map(({ name, calls, failures, seconds }) => [
      html`<code>${name.slice(0, 64)}</code>`,
      countText(calls),
      countText(failures),
      secondsText(seconds),
      secondsText(seconds / calls),
    ]);
  const more = tools.length > MOST_TOOLS ? `The ${MOST_TOOLS} most used of ${tools.length}.` : undefined;
  return card("Tools", table("Tools", ["Tool", "Calls", "Failures", "Time", "Per call"], rows, 1), more);
}
