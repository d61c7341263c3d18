import type { TaskData } from "../data.js";
import { address, change, closeTask, openTask } from "./address.js";
import { all, element, messageOf, onClick, required } from "./dom.js";
import { type Filters, searchQuery } from "./filters.js";
import type { TaskSource } from "./sources.js";
import { taskRows } from "./table.js";
import { fingerprint, TaskView } from "./task-view.js";

interface OpenTask {
  id: string;
  query: string;
  view: TaskView;
  data?: TaskData | undefined;
  /** The attempts that `data` was loaded for, and those that were asked for last. */
  loaded?: number[];
  wanted?: string;
}

/** The panel that shows the task that the address names. */
export class TaskDialog {
  readonly #dialog = required<HTMLDialogElement>("#viewer");
  readonly #body = required("#viewer-body");
  #open: OpenTask | undefined;

  constructor(
    private readonly source: TaskSource,
    private readonly filters: Filters,
  ) {
    required("#task-table tbody").classList.add("opens");
    // A drag that selects an answer to copy is no wish to open the task.
    onClick("tr[data-id]", (row, { target }) => {
      if (getSelection()?.isCollapsed || (target instanceof Element && target.closest(".open"))) this.#openRow(row);
    });
    onClick("[data-task]", ({ dataset: { task = "", repeat } }) => openTask(task, repeat));
    onClick("#previous", () => this.#openRow(this.#neighbour(-1)));
    onClick("#next", () => this.#openRow(this.#neighbour(1)));
    onClick("#close", () => this.#dialog.close());
    this.#dialog.addEventListener("mousedown", ({ target }) => target === this.#dialog && this.#dialog.close());
    this.#dialog.addEventListener("close", () => this.#open && !this.#dialog.open && closeTask());
    document.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
      const offset = { j: 1, k: -1 }[key];
      if (this.#open && offset && !ctrlKey && !metaKey && !altKey) this.#openRow(this.#neighbour(offset));
    });
  }

  /** Follows the address. */
  async show(): Promise<void> {
    const given = address().get("task");
    if (given === null) return this.#close();
    const row = findRow(given);
    const [id, query] = [row?.dataset.id ?? given, searchQuery()];
    if (this.#open?.id === id && this.#open.query === query) {
      if (!row || this.#open.wanted === this.#repeats().join()) return;
      await this.#load(this.#open, row);
      return this.#draw();
    }
    const onRepeat = (run: number, repeat: number): void =>
      change({ repeat: this.#repeats().with(run, repeat).join() });
    const open = { id, query, view: new TaskView({ query, imageUrl: this.source.imageUrl, onRepeat }) };
    this.#open = open;
    const problem = row
      ? await this.#load(open, row)
      : `No task, or more than one, has an id that starts with "${id}".`;
    if (this.#open !== open) return;
    required("#viewer-title").textContent = id;
    required<HTMLButtonElement>("#previous").disabled = !this.#neighbour(-1);
    required<HTMLButtonElement>("#next").disabled = !this.#neighbour(1);
    this.#body.replaceChildren(problem ? element("p", "warnings", problem) : open.view.root);
    this.#draw();
    if (!this.#dialog.open) this.#dialog.showModal();
    this.#body.focus();
    this.#body.scrollTop = 0;
    this.#body.querySelector("mark.is-found")?.scrollIntoView({ block: "center" });
  }

  /** Fetches the open task again if it is running, or if its row has changed. */
  async refresh(changed: Set<HTMLElement>): Promise<void> {
    const open = this.#open;
    const row = open && findRow(open.id);
    if (!open?.data || !row) return;
    const isRunning = open.data.runs.some(({ attempts }) => attempts.some(({ state }) => state === "running"));
    if (!isRunning && !changed.has(row)) return;
    const before = fingerprint(open.data);
    await this.#load(open, row);
    if (this.#open !== open || fingerprint(open.data) === before) return;
    const { scrollTop, scrollHeight, clientHeight } = this.#body;
    this.#draw();
    if (scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 8) this.#body.scrollTop = this.#body.scrollHeight;
  }

  /** Gives what went wrong, if anything did. */
  async #load(open: OpenTask, row: HTMLElement): Promise<string | undefined> {
    const repeats = this.#repeats();
    open.wanted = repeats.join();
    try {
      const data = await this.source.task(row, repeats);
      if (open.wanted === repeats.join()) [open.data, open.loaded] = [data, repeats];
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  #draw(): void {
    const open = this.#open;
    if (!open?.data) return;
    const { scrollTop } = this.#body;
    const focused = all("button", this.#body).indexOf(document.activeElement as HTMLElement);
    open.view.show(open.data, open.loaded ?? []);
    this.#dialog.classList.toggle("wide", open.data.runs.length > 1);
    all("button", this.#body)[focused]?.focus({ preventScroll: true });
    this.#body.scrollTop = scrollTop;
  }

  /** For each run, the repeat in the address, or else the first that passes the filters. */
  #repeats(): number[] {
    const given = address().get("repeat")?.split(",").map(Number) ?? [];
    const row = findRow(this.#open?.id ?? "");
    return row ? this.#firstMatches(row).map((repeat, run) => given[run] ?? given[0] ?? repeat) : [];
  }

  #firstMatches(row: HTMLElement): number[] {
    const matching = this.filters.matching(row);
    const runs = { length: Math.max(all("td.side", row).length, 1) };
    return Array.from(runs, (_, run) => matching.find((attempt) => attempt[0] === run)?.[1] ?? 0);
  }

  #openRow(row: HTMLElement | undefined): void {
    if (!row?.dataset.id) return;
    const repeats = this.#firstMatches(row);
    openTask(row.dataset.id, repeats.some(Boolean) ? repeats.join() : null);
  }

  #neighbour(offset: number): HTMLElement | undefined {
    const shown = taskRows().filter((row) => !row.hidden || row.dataset.id === this.#open?.id);
    return shown[shown.findIndex((row) => row.dataset.id === this.#open?.id) + offset];
  }

  #close(): void {
    if (!this.#open) return;
    const row = findRow(this.#open.id);
    this.#open = undefined;
    this.#dialog.close();
    this.#body.replaceChildren();
    row?.querySelector<HTMLElement>(".open")?.focus();
  }
}

/** By a task's id, or by a start of one that no other task shares. */
function findRow(given: string): HTMLElement | undefined {
  const rows = taskRows().filter(({ dataset }) => dataset.id?.toLowerCase().startsWith(given.toLowerCase()));
  return rows.find(({ dataset }) => dataset.id === given) ?? (rows.length === 1 ? rows[0] : undefined);
}
