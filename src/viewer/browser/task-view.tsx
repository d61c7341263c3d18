import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { spanFinder } from "../../green/analysis/gold.js";
import { type AttemptData, type RunsPage, searchPattern, stateLabels, type TaskData, type TurnData } from "../data.js";
import { change, closeTask } from "./address.js";
import { membersIn, type TurnContext, Turns } from "./conversation.js";
import { Badge, Button, type PageProps } from "./parts.js";
import { loadTask, useLoaded } from "./sources.js";
import { firstMatches, type Listing, openRow } from "./task-table.js";
import { Disclosure, marked } from "./text.js";

interface Props extends PageProps<RunsPage> {
  data: TaskData;
  /** For each run, the attempt to show. */
  repeats: number[];
}

/** Links to the steps that are worth reading first. */
const JUMPS = { parting: "Traces part", "gold-seen": "Gold first seen", opinion: "First wrong" };

function TaskView({ page, address, data, repeats }: Props): VNode {
  const { level, file_name, question, gold, aliases, steps } = data.task;
  const query = address.get("search")?.trim();
  const search = query ? searchPattern(query, "g") : undefined;
  const chosen = data.runs.map((all, run) => all.find(({ repeat }) => repeat === repeats[run]) ?? all[0]);
  const partings = partingSteps(chosen.map((attempt) => attempt?.turns ?? []));
  const sections = page.runs.map(({ side, shortName }, run) => {
    const attempts = data.runs[run] ?? [];
    const [attempt, context] = [chosen[run], { page, search, gold: spanFinder(gold ?? ""), parting: partings[run] }];
    const heading = page.runs.length > 1 && (
      <h3>
        <Badge side={side} name={shortName} />
      </h3>
    );
    const labels = attempts.map(({ repeat, state }) => `Repeat ${repeat}: ${stateLabels[state].toLowerCase()}`);
    const choose = (at: number): void =>
      change({ repeat: repeats.with(run, attempts[at]?.repeat ?? 0).join() }, "replace");
    return attempt ? (
      <Attempt attempt={attempt} context={context}>
        {heading}
        {picker("Repeat", labels, attempts.indexOf(attempt), choose)}
      </Attempt>
    ) : (
      <section>
        {heading}
        <p class="note">{stateLabels.pending}.</p>
      </section>
    );
  });
  const answer = (label: string, text: string): VNode => (
    <p class="row">
      <span class="muted">{label}</span>
      <strong>{marked(text, { search })}</strong>
    </p>
  );
  return (
    <>
      <div class="stack">
        <p class="eyebrow">Question · level {level}</p>
        <div class="prose">{marked(question, { search })}</div>
        {file_name && <p class="muted">Attachment: {marked(file_name, { search })}</p>}
        {gold !== null && answer("Gold", gold)}
        {aliases?.length ? answer("Also right", aliases.join("; ")) : null}
        {steps && <Disclosure title={data.stepsTitle} text={steps} search={search} />}
      </div>
      <div class="runs">{sections}</div>
    </>
  );
}

interface AttemptProps {
  attempt: AttemptData;
  context: TurnContext;
  children: ComponentChildren;
}

function Attempt({ attempt, context, children }: AttemptProps): VNode {
  const { repeat, state, answer, error, judgement, cause, probe, opinion, facts, turns } = attempt;
  const [member, setMember] = useState("");
  const members = membersIn(turns);
  const choose = (at: number): void => setMember(members[at - 1] ?? "");
  const mark = (text: string): ReturnType<typeof marked> => marked(text, { search: context.search });
  const tagged = (label: string, text: string): VNode => (
    <p>
      <span class="tag">{label}</span> {mark(text)}
    </p>
  );
  const jumps = Object.entries(JUMPS).map(([kind, label]) => {
    const turn =
      kind === "parting" ? context.parting : turns.find(({ tags }) => tags?.some((tag) => tag.kind === kind));
    const jump = ({ target }: Event): void =>
      (target as Element).closest("section")?.querySelector(`.turn .${kind}`)?.scrollIntoView();
    return (
      turn && (
        <Button class="link" onClick={jump}>
          {label}: step {turn.step} ↓
        </Button>
      )
    );
  });
  return (
    <section>
      <div class="stack">
        {children}
        <div class={`outcome stack ${state}`}>
          <p class="row">
            <span class="verdict">{stateLabels[state]}</span>
            <strong>{mark(answer ?? "")}</strong>
          </p>
          {judgement && tagged("The judge", judgement)}
          {cause && tagged(cause.label, cause.detail)}
          {probe && tagged("Audit", probe)}
          {error && <div class="output">{mark(error)}</div>}
          {opinion && (
            <div>
              <p class="note">{opinion.source}</p>
              {tagged(opinion.label, opinion.advice)}
            </div>
          )}
          <p class="note row">
            {facts.map((fact) => (
              <span>{fact}</span>
            ))}
            {jumps}
          </p>
        </div>
        {members.length > 1 && picker("Member", ["Everyone", ...members], members.indexOf(member) + 1, choose)}
      </div>
      <Turns key={repeat} turns={turns} only={members.includes(member) ? member : undefined} context={context} />
    </section>
  );
}

/** A row of buttons of which one is pressed. */
function picker(label: string, names: string[], chosen: number, choose: (at: number) => void): VNode | null {
  const buttons = names.map((name, at) => (
    <Button aria-pressed={at === chosen} onClick={() => choose(at)}>
      {name}
    </Button>
  ));
  return names.length > 1 ? (
    <nav class="row controls" aria-label={label}>
      {buttons}
    </nav>
  ) : null;
}

/** For each trace, the first step at which it does something else than the first trace, or the second for the first. */
function partingSteps(traces: TurnData[][]): (TurnData | undefined)[] {
  const steps = traces.map((turns) => turns.filter(({ kind }) => kind === "step"));
  // The words around a call differ by chance, so they count only in a step without one.
  const action = (step: TurnData | undefined): string | undefined =>
    step?.calls?.length ? JSON.stringify(step.calls.map(({ name, input }) => [name, input])) : step?.text;
  return steps.map((own, at) => {
    const other = steps[at === 0 ? 1 : 0] ?? [];
    return other.length === 0 ? undefined : own.find((step, index) => action(step) !== action(other[index]));
  });
}

/** The panel that shows the task that the address names: by its id, or by a start of one that no other task shares. */
export function TaskDialog(props: Listing): VNode {
  const { page, address, rows, matching } = props;
  const given = address.get("task") ?? "";
  const alike = rows.filter(({ key }) => key.toLowerCase().startsWith(given.toLowerCase()));
  const row = alike.find(({ key }) => key === given) ?? (alike.length === 1 ? alike[0] : undefined);
  const named = address.get("repeat")?.split(",").map(Number) ?? [];
  const repeats = row ? firstMatches(props, row).map((repeat, run) => named[run] ?? named[0] ?? repeat) : [];
  // A running attempt's line changes with every poll.
  const { value: data, problem } = useLoaded(
    async () =>
      row
        ? loadTask(page, row.key, repeats)
        : Promise.reject(new Error(`No task, or more than one, has an id that starts with "${given}".`)),
    [row?.key, repeats.join(), JSON.stringify(row?.attempts)],
  );
  const [dialog, body, last] = [useRef<HTMLDialogElement>(null), useRef<HTMLDivElement>(null), useRef(row?.key)];
  last.current = row?.key;
  useLayoutEffect(() => {
    dialog.current?.showModal();
    body.current?.focus();
    return () => {
      const opener = document.querySelector<HTMLElement>(`tr[data-id="${CSS.escape(last.current ?? "")}"] .open`);
      setTimeout(() => opener?.focus());
    };
  }, []);
  useLayoutEffect(() => {
    body.current?.scrollTo(0, 0);
    body.current?.querySelector("mark.is-found")?.scrollIntoView({ block: "center" });
  }, [data?.key]);

  const shown = rows.filter((other) => other === row || matching(other).length > 0);
  const [previous, next] = [-1, 1].map((offset) => row && shown[shown.indexOf(row) + offset]);
  const open = (other: typeof row): void => other && openRow(props, other);
  const onKeyDown = ({ key, ctrlKey, metaKey, altKey }: KeyboardEvent): void => {
    if (!ctrlKey && !metaKey && !altKey) open({ j: next, k: previous }[key]);
  };
  // A disabled button would lose the focus.
  const step = (id: string, label: string, arrow: string, other: typeof row): VNode => {
    const title = `${label} (${id === "next" ? "j" : "k"})`;
    return (
      <Button id={id} aria-label={label} title={title} aria-disabled={!other} onClick={() => open(other)}>
        {arrow}
      </Button>
    );
  };
  const onMouseDown = ({ target }: Event): unknown => target === dialog.current && closeTask();
  return (
    <dialog
      ref={dialog}
      class={page.runs.length > 1 ? "wide" : ""}
      aria-labelledby="viewer-title"
      onClose={closeTask}
      onKeyDown={onKeyDown}
      onMouseDown={onMouseDown}
    >
      <header class="row spread">
        <h2 id="viewer-title">{data?.key ?? given}</h2>
        <div class="row controls">
          {step("previous", "Previous task", "←", previous)}
          {step("next", "Next task", "→", next)}
          <Button title="Close (Esc)" onClick={closeTask}>
            Close
          </Button>
        </div>
      </header>
      <div id="viewer-body" ref={body} tabIndex={-1}>
        {problem && !props.banner && <p class="warnings">{problem}</p>}
        {data && <TaskView key={data.key} {...{ page, address, data, repeats }} />}
      </div>
      {props.banner}
    </dialog>
  );
}
