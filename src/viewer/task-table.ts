import { causeLabels } from "../green/analysis/diagnosis.js";
import { mean } from "../green/analysis/statistics.js";
import { taskMean } from "../green/analysis/summary.js";
import { countText, secondsText, shortId } from "../green/analysis/wording.js";
import { type AttemptRow, isTimed } from "../green/store/records.js";
import type { Analysis, AttemptInfo } from "./analysis.js";
import { stateLabels } from "./data.js";
import { type Content, type Html, html } from "./html.js";
import { attemptTags, rowsOf, type TaskLine } from "./task-lines.js";
import { changeLabels, sideBadge } from "./versus.js";

interface Column {
  /** Its class, and unless `key` is given, its name in the address. */
  kind: string;
  key?: string;
  isNumber?: boolean;
  head: Content;
  cell(line: TaskLine): Content;
  /** What to sort by, where the cell's text will not do. */
  order?(line: TaskLine): number;
}

export function taskTable(analyses: Analysis[], lines: TaskLine[], isPublic: boolean): Html {
  const columns = columnsFor(analyses, isPublic);
  const classOf = ({ kind, isNumber }: Column): string => (isNumber ? `number ${kind}` : kind);
  const heads = columns.map(
    (column) =>
      html`<th scope="col" class="${classOf(column)}" data-sort="${column.key ?? column.kind}"><button type="button">${column.head}</button></th>`,
  );
  const tagged = lines.map((line) => ({ line, tags: attemptTags(analyses, line) }));
  const rows = tagged.map(({ line, tags }, index) => {
    const cells = columns.map(
      (column) =>
        html`<td class="${classOf(column)}"${column.order && html` data-order="${column.order(line)}"`}>${column.cell(line)}</td>`,
    );
    return html`<tr data-live="row ${line.task.task_id}" data-index="${index}" data-id="${line.task.task_id}" data-attempts="${JSON.stringify(tags)}">${cells}</tr>`;
  });
  const idChars = lines.reduce((max, { task }) => Math.max(max, shortId(task.task_id).length), 6);
  const present = new Set(tagged.flatMap(({ tags }) => tags.flatMap((attempt) => attempt[3])));
  return html`${controls(present, isPublic)}
    <div class="card flush"><div class="scroll"><table id="task-table" style="--runs:${analyses.length};--task-width:${8 * Math.min(idChars, 20)}px">
    <thead><tr data-live="head">${heads}</tr></thead><tbody>${rows}</tbody></table></div>
    <p id="no-match" class="note" hidden>No task matches.</p></div>`;
}

function columnsFor(analyses: Analysis[], isPublic: boolean): Column[] {
  const name = ({ task }: TaskLine): Html =>
    isPublic
      ? html`<code>${shortId(task.task_id)}</code>`
      : html`<button type="button" class="open" aria-haspopup="dialog">${shortId(task.task_id)}</button>`;
  const columns: (Column | false)[] = [
    { kind: "task", head: "Task", cell: name },
    { kind: "level", head: "Level", cell: ({ task }) => task.level },
    !isPublic && {
      kind: "question",
      head: "Question",
      cell: ({ task }) => html`<span>${clipped(task.question, 200)}</span>`,
    },
    !isPublic && { kind: "gold", head: "Gold", cell: ({ task }) => clipped(task.gold ?? "", 80) },
    ...analyses.flatMap((analysis, at) =>
      analyses.length === 1 ? soloColumns(analysis, isPublic) : sideColumn(analysis, at, isPublic),
    ),
  ];
  return columns.filter((column) => column !== false);
}

function soloColumns(analysis: Analysis, isPublic: boolean): (Column | false)[] {
  const ended = (line: TaskLine): AttemptRow[] => rowsOf(line.attempts.flat());
  const average = (kind: string, head: string, value: (row: AttemptRow) => number, text: typeof countText): Column => ({
    kind,
    isNumber: true,
    head,
    cell: (line) => ended(line).length > 0 && text(mean(ended(line).map(value))),
    order: (line) => mean(ended(line).map(value)),
  });
  const { usage } = analysis.result;
  const tokens = (row: AttemptRow): number => (row.usage?.prompt_tokens ?? 0) + (row.usage?.completion_tokens ?? 0);
  return [
    {
      kind: "answer",
      head: isPublic ? "Result" : "Answer",
      cell: (line) => answers(line.attempts.flat(), isPublic),
      order: (line) => taskMean(ended(line)),
    },
    { kind: "cause", head: "Cause", cell: (line) => causeTags(line.attempts.flat()) },
    usage.steps !== null && average("steps", "Steps", (row) => row.usage?.steps ?? 0, countText),
    usage.prompt_tokens !== null && average("tokens", "Tokens", tokens, countText),
    isTimed(analysis.run) && average("time", "Time", (row) => row.elapsed_time, secondsText),
  ];
}

function sideColumn(analysis: Analysis, at: number, isPublic: boolean): Column {
  const cell = (line: TaskLine): Html => {
    const [attempts = [], change] = [line.attempts[at], line.changes[at]];
    const changed =
      (change === "fixed" || change === "broken") && html`<span class="tag ${change}">${changeLabels[change]}</span>`;
    return html`${sideBadge(analysis.side)}<div>${answers(attempts, isPublic)}<div class="tags">${changed}${causeTags(attempts)}</div></div>`;
  };
  return {
    kind: "side",
    key: analysis.side,
    head: html`${sideBadge(analysis.side)} ${clipped(analysis.name, 28)}`,
    cell,
    order: (line) => taskMean(rowsOf(line.attempts[at] ?? [])),
  };
}

function answers(attempts: AttemptInfo[], isPublic: boolean): Content {
  const started = attempts.filter(({ state }) => state !== "pending");
  if (started.length === 0) return html`<span class="muted">${stateLabels.pending}</span>`;
  return started.map(({ state, row, activity }) => {
    const answer = isPublic ? "" : clipped(row?.predicted_answer ?? "", 80);
    const progress = state === "running" ? clipped(activity?.latest ?? "", 48) : stateLabels[state];
    const words = isPublic ? stateLabels[state] : row ? "no answer" : progress;
    return html`<div class="attempt"><span class="mark ${state}" role="img" aria-label="${stateLabels[state]}"></span>${answer || html`<span class="muted">${words}</span>`}</div>`;
  });
}

function clipped(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars).toWellFormed()}…` : text;
}

function causeTags(attempts: AttemptInfo[]): Content {
  const causes = new Set(attempts.flatMap(({ digest }) => digest?.diagnosis?.cause ?? []));
  return [
    [...causes].map((cause) => html`<span class="tag">${causeLabels[cause]}</span>`),
    attempts.some(({ row }) => row?.usage?.leaks) && html`<span class="tag warn">Leak</span>`,
  ];
}

const resultLabels = {
  ...changeLabels,
  differs: "Runs differ",
  ...stateLabels,
  unfinished: "Not finished",
  unstable: "Unstable across repeats",
  leak: "Leak withheld",
};

/** `present` are the tags that some attempt has. A menu offers only those. */
function controls(present: Set<string>, isPublic: boolean): Html {
  const select = (name: string, label: string, labels: Record<string, string> | ((value: string) => string)): Html => {
    const values = [...present].flatMap((tag) => (tag.startsWith(`${name}:`) ? [tag.slice(name.length + 1)] : []));
    const options =
      typeof labels === "function"
        ? values.sort().map((value) => [value, labels(value)])
        : Object.entries(labels).filter(([value]) => values.includes(value));
    const choices = options.map(([value, text]) => html`<option value="${value}">${text}</option>`);
    return html`<select name="${name}" data-live="${name}" aria-label="${label}"><option value="">Any ${label.toLowerCase()}</option>${choices}</select>`;
  };
  const hint = isPublic ? "Search tasks" : "Search tasks and traces";
  return html`<form id="filters" class="filters" aria-label="Filter the tasks" autocomplete="off">
    <input type="search" name="search" aria-label="${hint}" placeholder="${hint}">
    ${select("result", "Result", resultLabels)}
    ${select("level", "Level", (level) => `Level ${level}`)}
    ${select("cause", "Cause", causeLabels)}
    ${select("file", "Attachment", (type) => type)}
    <span id="chips"></span><output id="count"></output>
  </form>`;
}
