import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { change, closeTask } from "./address.js";
import { Button } from "./parts.js";
import { loadTask, useLoaded } from "./sources.js";
import { firstMatches, type Listing, openRow } from "./task-table.js";
import { TaskView } from "./task-view.js";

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
  const onRepeat = (run: number, repeat: number): void =>
    change({ repeat: repeats.with(run, repeat).join() }, "replace");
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
        {data && <TaskView key={data.key} {...{ page, address, data, repeats, onRepeat }} />}
      </div>
      {props.banner}
    </dialog>
  );
}
