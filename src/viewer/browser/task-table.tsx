import { uniq } from "es-toolkit";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { countText, ifKnown, secondsText, shortId } from "../../green/analysis/wording.js";
import { type AttemptLine, type RunsPage, stateLabels } from "../data.js";
import { change, openTask } from "./address.js";
import { filterLabel } from "./charts.js";
import { meanOf, type Row, resultLabels, shareRight } from "./filters.js";
import { Badge, Button, type PageProps, TableFrame } from "./parts.js";

export interface Listing extends PageProps<RunsPage> {
  rows: Row[];
  matching(row: Row): AttemptLine[];
}

interface Column {
  /** Its name in the address. */
  key: string;
  kind?: string;
  head: ComponentChildren;
  value(row: Row): string | number | undefined;
  cell?(row: Row): ComponentChildren;
}

const ROWS_AT_ONCE = 500;
const TYPING_PAUSE_MS = 200;
const MENUS = { result: "Result", level: "Level", cause: "Cause", file: "Attachment" };
const MARKS: Record<string, string> = { correct: "✓", wrong: "✕", running: "›", cut: "–", timeout: "!", error: "!" };
const CHIPS = { opinion: "Opinion", tool: "Tool", time: "Time", run: "Run" };
const AVERAGES = [
  { key: "steps", head: "Steps", field: "steps", text: countText },
  { key: "tokens", head: "Tokens", field: "tokens", text: countText },
  { key: "time", head: "Time", field: "seconds", text: secondsText },
  { key: "waited", head: "Waiting", field: "waited", text: secondsText },
] as const;
const collator = new Intl.Collator("en", { numeric: true });

function columnsOf({ runs, isPublic, lines, labels }: RunsPage): Column[] {
  const tags = (attempts: AttemptLine[]): VNode[] => [
    ...uniq(attempts.flatMap(({ cause }) => cause ?? [])).map((cause) => (
      <span class="tag">{labels.cause[cause]}</span>
    )),
    ...uniq(attempts.flatMap(({ flags }) => flags)).map((flag) => <span class="tag warn">{resultLabels[flag]}</span>),
  ];
  const sides = runs.map(({ side, shortName }, at): Column => {
    const own = ({ attempts }: Row): AttemptLine[] => attempts.filter(({ run }) => run === at);
    const changed = ({ changes: { [at]: kind } }: Row): VNode | false =>
      (kind === "fixed" || kind === "broken") && <span class={`tag ${kind}`}>{resultLabels[kind]}</span>;
    const cell = (row: Row): ComponentChildren => [answers(own(row), isPublic), changed(row), tags(own(row))];
    const head = <Badge side={side} name={shortName} />;
    return { key: side, kind: "side", head, value: (row) => shareRight(own(row)), cell };
  });
  const reported = AVERAGES.filter(({ field }) => lines.some(({ attempts }) => attempts.some((each) => each[field])));
  const causeOf = ({ attempts }: Row): string | undefined => attempts.find(({ cause }) => cause)?.cause;
  const solo: Column[] = [
    {
      key: "answer",
      head: isPublic ? "Result" : "Answer",
      value: (row) => shareRight(row.attempts),
      cell: (row) => answers(row.attempts, isPublic),
    },
    { key: "cause", head: "Cause", value: causeOf, cell: (row) => tags(row.attempts) },
    ...reported.map(({ key, head, field, text }): Column => {
      const value = ({ attempts }: Row): number | undefined => meanOf(attempts, (attempt) => attempt[field]);
      return { key, kind: `number ${key}`, head, value, cell: (row) => ifKnown(value(row) ?? null, text) };
    }),
  ];
  const name = ({ id }: Row): VNode =>
    isPublic ? (
      <code>{shortId(id)}</code>
    ) : (
      <Button class="open" aria-haspopup="dialog">
        {shortId(id)}
      </Button>
    );
  const gated: Column[] = [
    { key: "question", head: "Question", value: (row) => row.question, cell: (row) => <span>{row.question}</span> },
    { key: "gold", head: "Gold", value: ({ gold }) => gold },
  ];
  return [
    { key: "task", head: "Task", value: ({ id }) => id, cell: name },
    { key: "level", head: "Level", value: ({ level }) => level },
    ...(isPublic ? [] : gated),
    ...(runs.length > 1 ? sides : solo),
  ];
}

function answers(attempts: AttemptLine[], isPublic: boolean): ComponentChildren {
  const started = attempts.filter(({ state }) => state !== "pending");
  if (started.length === 0) return <span class="muted">{stateLabels.pending}</span>;
  return started.map(({ state, text, isRight }) => {
    const isEnded = isRight !== undefined && !isPublic;
    return (
      <div>
        <span class={`mark ${state}`} role="img" aria-label={stateLabels[state]}>
          {MARKS[state] ?? "?"}
        </span>{" "}
        {(isEnded && text) || <span class="muted">{isEnded ? "no answer" : text || stateLabels[state]}</span>}
      </div>
    );
  });
}

/** `sort` is a column's key, with a minus for the reverse. */
export function sortedRows(page: RunsPage, rows: Row[], sort: string): Row[] {
  const value = sort && columnsOf(page).find(({ key }) => key === sort.replace(/^-/, ""))?.value;
  const order = (a: string | number = 0, b: string | number = 0): number =>
    typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a || ""), String(b || ""));
  return value ? rows.toSorted((a, b) => (sort.startsWith("-") ? -1 : 1) * order(value(a), value(b))) : rows;
}

export function firstMatches({ page, matching }: Listing, row: Row): number[] {
  return page.runs.map((_, at) => matching(row).find(({ run }) => run === at)?.repeat ?? 0);
}

export function openRow(listing: Listing, row: Row): void {
  const repeats = firstMatches(listing, row);
  openTask(row.key, repeats.some(Boolean) ? repeats.join() : undefined);
}

export function TaskTable(props: Listing & { shown: Row[]; status: string }): VNode {
  const { page, address, shown, status } = props;
  const [most, setMost] = useState(ROWS_AT_ONCE);
  const [columns, sort] = [columnsOf(page), address.get("sort")];
  // A header sorts up, then down, then gives the first order back.
  const heads = columns.map(({ key, kind = key, head }) => (
    <th key={key} class={kind} aria-sort={sort === key ? "ascending" : sort === `-${key}` ? "descending" : undefined}>
      <Button onClick={() => change({ sort: sort === key ? `-${key}` : sort === `-${key}` ? null : key })}>
        {head}
        {sort === key ? " ↑" : sort === `-${key}` && " ↓"}
      </Button>
    </th>
  ));
  // A drag that selects an answer to copy is no wish to open the task.
  const open = (row: Row, { target }: Event): void => {
    if (!page.isPublic && (getSelection()?.isCollapsed || target instanceof HTMLButtonElement)) openRow(props, row);
  };
  const body = shown.slice(0, most).map((row) => (
    <tr key={row.key} data-id={row.key} onClick={(event) => open(row, event)}>
      {columns.map(({ key, kind = key, head, value, cell = value }) => (
        <td key={key} class={kind} data-name={typeof head === "string" ? head : key}>
          {cell(row)}
        </td>
      ))}
    </tr>
  ));
  return (
    <section id="tasks" tabIndex={-1}>
      <h2>Tasks</h2>
      <Filters {...props} />
      <div class="card">
        <TableFrame heads={heads} kind={page.isPublic ? "" : "opens"}>
          {body}
        </TableFrame>
        {shown.length === 0 && !status.startsWith("Searching") && <p class="note">No task matches.</p>}
        {shown.length > most && (
          <p class="note">
            <Button class="link" onClick={() => setMost(most + ROWS_AT_ONCE)}>
              Show more tasks
            </Button>
          </p>
        )}
      </div>
    </section>
  );
}

function Filters({ page, address, rows, status }: Listing & { status: string }): VNode {
  const [box, typing] = [useRef<HTMLInputElement>(null), useRef<ReturnType<typeof setTimeout>>(undefined)];
  const query = address.get("search") ?? "";
  useLayoutEffect(() => {
    if (box.current && !typing.current) box.current.value = query;
  }, [query]);
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target as Element).closest("input, dialog")) return;
      event.preventDefault();
      box.current?.focus();
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
  const onInput = (): void => {
    clearTimeout(typing.current);
    typing.current = setTimeout(() => {
      const search = box.current?.value ?? "";
      typing.current = undefined;
      // Typing on is one step for Back.
      change({ search }, query && search.startsWith(query) ? "replace" : "push");
    }, TYPING_PAUSE_MS);
  };
  const present = new Set(rows.flatMap(({ tags }) => tags.flat()));
  const menus = Object.entries(MENUS).map(([name, title]) => {
    const chosen = address.get(name);
    const tagged = [...present].flatMap((tag) => (tag.startsWith(`${name}:`) ? tag.slice(name.length + 1) : [])).sort();
    const values = name === "result" ? Object.keys(resultLabels).filter((value) => tagged.includes(value)) : tagged;
    const label = (value: string): string =>
      (name === "result" && resultLabels[value]) || filterLabel(page, name, value);
    const choose = (event: Event): void => change({ [name]: (event.target as HTMLSelectElement).value });
    return (
      <select name={name} aria-label={title} value={chosen ?? ""} onChange={choose}>
        <option value="">Any {title.toLowerCase()}</option>
        {uniq(chosen ? [...values, chosen] : values).map((value) => (
          <option key={value} value={value}>
            {label(value)}
          </option>
        ))}
      </select>
    );
  });
  const chips = Object.entries(CHIPS).map(
    ([name, title]) =>
      address.has(name) && (
        <Button class="chip" onClick={() => change({ [name]: null })}>
          {title}: {filterLabel(page, name, address.get(name) ?? "")} ✕
        </Button>
      ),
  );
  const hint = page.isPublic ? "Search tasks" : "Search tasks and traces";
  return (
    <div class="row controls">
      <input ref={box} type="search" aria-label={hint} placeholder={hint} onInput={onInput} />
      {menus}
      {chips}
      <output id="count">{status}</output>
    </div>
  );
}
