import { type Cause, causeLabels, causes } from "../analysis/diagnosis.js";
import { type Outcome, outcomeLabels, outcomes, type Pairing } from "../analysis/pairing.js";
import { mean } from "../analysis/statistics.js";
import { taskMean } from "../analysis/summary.js";
import { countText, secondsText, shortId, type Verdict, verdictOf } from "../analysis/wording.js";
import { type AttemptRow, isTimed, type TaskRecord } from "../store/records.js";
import { type Analysis, attachmentType } from "./analysis.js";
import { type Content, type Html, html } from "./html.js";
import { sideBadge } from "./versus.js";

/** A task with each run's attempts at it. */
export interface TaskLine {
  task: TaskRecord;
  attempts: AttemptRow[][];
  /** Whether the runs that finished it did differently. */
  differs: boolean;
}

interface Column {
  kind: string;
  head: Content;
  cell(line: TaskLine): Content;
  /** What to sort by, where the cell's text will not do. */
  order?(line: TaskLine): number;
}

const verdictLabels: Record<Verdict, string> = {
  correct: "Right",
  wrong: "Wrong",
  timeout: "Time-out",
  error: "Error",
  unscored: "Unscored",
};

/** The tasks of all the runs, those on which they differ first. */
export function taskLines(analyses: Analysis[]): TaskLine[] {
  const tasks = new Map<string, TaskRecord>();
  for (const task of analyses.flatMap(({ run }) => run.tasks))
    if (!tasks.has(task.task_id)) tasks.set(task.task_id, task);
  const lines = [...tasks.values()].map((task) => {
    const attempts = analyses.map((analysis) => analysis.attempts.get(task.task_id) ?? []);
    return { task, attempts, differs: new Set(attempts.filter((rows) => rows.length > 0).map(taskMean)).size > 1 };
  });
  return lines.sort((a, b) => Number(b.differs) - Number(a.differs));
}

export function* taskTable(
  analyses: Analysis[],
  lines: TaskLine[],
  { isPublic, pair }: { isPublic: boolean; pair?: Pairing },
): Generator<Html> {
  const columns = columnsFor(analyses, isPublic);
  const outcomeOf = new Map(
    outcomes.flatMap((name) => (pair?.task_ids[name] ?? []).map((id): [string, Outcome] => [id, name])),
  );
  const heads = columns.map(
    ({ kind, head }) => html`<th scope="col" class="${kind}"><button type="button">${head}</button></th>`,
  );
  const idChars = lines.reduce((most, { task }) => Math.max(most, shortId(task.task_id).length), 6);
  yield html`${controls(analyses, lines, isPublic, pair)}
    <div class="card flush"><div class="scroll"><table id="task-table" style="--runs:${analyses.length};--task-width:${8 * Math.min(idChars, 20)}px"><thead><tr>${heads}</tr></thead><tbody>`;
  for (const [index, line] of lines.entries()) {
    const { task, attempts, differs } = line;
    const results = [...new Set(attempts.flat().map(verdictOf)), differs && "differs", outcomeOf.get(task.task_id)];
    const cells = columns.map(
      ({ kind, cell, order }) =>
        html`<td class="${kind}"${order && html` data-order="${order(line)}"`}>${cell(line)}</td>`,
    );
    yield html`<tr data-index="${index}" data-id="${task.task_id}" data-level="${task.level}" data-file="${attachmentType(task.file_name)}"
      data-result="${results.filter(Boolean).join(" ")}" data-cause="${causesOf(analyses, attempts.flat()).join(" ")}">${cells}</tr>`;
  }
  yield html`</tbody></table></div><p id="no-match" class="note" hidden>No task matches.</p></div>`;
}

function causesOf(analyses: Analysis[], rows: AttemptRow[]): Cause[] {
  return [...new Set(analyses.flatMap(({ diagnoses }) => rows.flatMap((row) => diagnoses.get(row)?.cause ?? [])))];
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
  const rowsOf = (line: TaskLine): AttemptRow[] => line.attempts.flat();
  const average = (kind: string, head: string, value: (row: AttemptRow) => number, text: typeof countText): Column => ({
    kind: `number ${kind}`,
    head,
    cell: (line) => rowsOf(line).length > 0 && text(mean(rowsOf(line).map(value))),
    order: (line) => mean(rowsOf(line).map(value)),
  });
  const { usage } = analysis.result;
  const tokens = (row: AttemptRow): number => (row.usage?.prompt_tokens ?? 0) + (row.usage?.completion_tokens ?? 0);
  return [
    {
      kind: "answer",
      head: isPublic ? "Result" : "Answer",
      cell: (line) => answers(rowsOf(line), isPublic),
      order: (line) => taskMean(rowsOf(line)),
    },
    { kind: "cause", head: "Cause", cell: (line) => causeTags(analysis, rowsOf(line)) },
    usage.steps !== null && average("steps", "Steps", (row) => row.usage?.steps ?? 0, countText),
    usage.prompt_tokens !== null && average("tokens", "Tokens", tokens, countText),
    isTimed(analysis.run) && average("time", "Time", (row) => row.elapsed_time, secondsText),
  ];
}

function sideColumn(analysis: Analysis, at: number, isPublic: boolean): Column {
  const rowsOf = (line: TaskLine): AttemptRow[] => line.attempts[at] ?? [];
  return {
    kind: "side",
    head: html`${sideBadge(analysis.side)} ${clipped(analysis.name, 28)}`,
    cell: (line) =>
      html`${sideBadge(analysis.side)}<div>${answers(rowsOf(line), isPublic)}${causeTags(analysis, rowsOf(line))}</div>`,
    order: (line) => taskMean(rowsOf(line)),
  };
}

function answers(rows: AttemptRow[], isPublic: boolean): Content {
  if (rows.length === 0) return html`<span class="muted">Not run</span>`;
  return rows.map((row) => {
    const verdict = verdictOf(row);
    const answer = isPublic ? "" : clipped(row.predicted_answer ?? "", 80);
    const words = isPublic ? verdictLabels[verdict] : "no answer";
    return html`<div class="attempt"><span class="mark ${verdict}" role="img" aria-label="${verdictLabels[verdict]}"></span>${answer || html`<span class="muted">${words}</span>`}</div>`;
  });
}

function clipped(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
}

function causeTags(analysis: Analysis, rows: AttemptRow[]): Content {
  return causesOf([analysis], rows).map((cause) => html`<span class="tag">${causeLabels[cause]}</span>`);
}

function controls(analyses: Analysis[], lines: TaskLine[], isPublic: boolean, pair?: Pairing): Html {
  const rows = lines.flatMap((line) => line.attempts.flat());
  const [verdicts, found] = [new Set<string>(rows.map(verdictOf)), causesOf(analyses, rows)];
  const results = [
    ...(analyses.length > 1 ? [["differs", "Runs differ"]] : []),
    ...(pair ? Object.entries(outcomeLabels(pair)) : []),
    ...Object.entries(verdictLabels).filter(([verdict]) => verdicts.has(verdict)),
  ];
  const distinct = (valueFor: (task: TaskRecord) => string): string[] =>
    [...new Set(lines.map(({ task }) => valueFor(task)))].sort();
  const hint = isPublic ? "Search tasks" : "Search tasks and traces";
  return html`<form id="filters" class="filters" aria-label="Filter the tasks" autocomplete="off">
    <input type="search" name="search" aria-label="${hint}" placeholder="${hint}">
    ${select("result", "Result", results)}
    ${select(
      "level",
      "Level",
      distinct((task) => String(task.level)).map((level) => [level, `Level ${level}`]),
    )}
    ${select(
      "cause",
      "Cause",
      causes.filter((cause) => found.includes(cause)).map((cause) => [cause, causeLabels[cause]]),
    )}
    ${select(
      "file",
      "Attachment",
      distinct((task) => attachmentType(task.file_name)).map((type) => [type, type]),
    )}
    <output id="count"></output>
  </form>`;
}

function select(name: string, label: string, options: string[][]): Html {
  const choices = options.map(([value, text]) => html`<option value="${value}">${text}</option>`);
  return html`<select name="${name}" aria-label="${label}"><option value="">Any ${label.toLowerCase()}</option>${choices}</select>`;
}
