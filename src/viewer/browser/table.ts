import { address, change } from "./address.js";
import { all, button, element, onClick, required } from "./dom.js";
import { FILTERS, type Filters } from "./filters.js";

const TYPING_PAUSE_MS = 200;
const chipNames = { opinion: "Opinion", tool: "Tool", time: "Time", run: "Run" };
const collator = new Intl.Collator("en", { numeric: true });

export function taskRows(): HTMLTableRowElement[] {
  return all("#task-table tr[data-id]");
}

/** Makes the controls write to the address. */
export function wireTable(): void {
  const search = required<HTMLInputElement>("input[name=search]");
  let typing: ReturnType<typeof setTimeout> | undefined;
  required("#filters").addEventListener("submit", (event) => event.preventDefault());
  required("#filters").addEventListener("input", ({ target }) => {
    if (target instanceof HTMLSelectElement) return change({ [target.name]: target.value, search: search.value });
    clearTimeout(typing);
    typing = setTimeout(() => change({ search: search.value }), TYPING_PAUSE_MS);
  });
  window.addEventListener("popstate", () => {
    search.value = address().get("search") ?? "";
  });
  search.value = address().get("search") ?? "";
  onClick("[data-filter]", ({ dataset }) => {
    const cleared = Object.fromEntries(FILTERS.map((name) => [name, null]));
    search.value = "";
    change({ ...cleared, ...Object.fromEntries(new URLSearchParams(dataset.filter)) });
    required("#tasks").scrollIntoView();
  });
  onClick("[data-jump]", ({ dataset }) => required(`#${dataset.jump}`).scrollIntoView());
  // A header sorts up, then down, then gives the first order back.
  onClick("[data-sort]", ({ dataset: { sort: key } }) => {
    const now = address().get("sort");
    change({ sort: now === key ? `-${key}` : now === `-${key}` ? null : key });
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || (event.target instanceof Element && event.target.closest("input, dialog"))) return;
    event.preventDefault();
    search.focus();
  });
}

/** Makes the table and its controls show what the address says. */
export function showTable(filters: Filters): void {
  const rows = taskRows();
  for (const row of rows) row.hidden = filters.matching(row).length === 0;
  const shown = rows.filter((row) => !row.hidden).length;
  const count = `${shown} of ${rows.length} tasks`;
  required("#count").textContent = filters.error || (filters.isSearching ? `Searching… ${count}` : count);
  required("#no-match").hidden = shown > 0 || filters.isSearching;
  showControls();
  sortRows(rows);
}

/** A filter that no menu can show becomes a chip, so that none is ever hidden. */
function showControls(): void {
  const state = address();
  const selects = all<HTMLSelectElement>("#filters select");
  for (const select of selects) {
    select.value = state.get(select.name) ?? "";
    if (select.selectedIndex < 0) select.value = "";
  }
  const unlisted = selects.filter(({ value }) => !value).map((select) => [select.name, select.ariaLabel ?? ""]);
  const chips = [...Object.entries(chipNames), ...unlisted].flatMap(([name = "", title]) => {
    const value = state.get(name);
    if (!value) return [];
    const bar = all("[data-filter]").find(({ dataset }) => new URLSearchParams(dataset.filter).get(name) === value);
    const label = `${title}: ${(name !== "run" && bar?.dataset.label) || value}`;
    return [button("chip", [label, element("span", "", "✕")], () => change({ [name]: null }))];
  });
  const holder = required("#chips");
  if (holder.textContent !== chips.map((chip) => chip.textContent).join("")) holder.replaceChildren(...chips);
}

function sortRows(rows: HTMLTableRowElement[]): void {
  const sort = address().get("sort") ?? "";
  const sign = sort.startsWith("-") ? -1 : 1;
  const headers = all("[data-sort]");
  const column = headers.findIndex(({ dataset }) => dataset.sort === sort.replace(/^-/, ""));
  for (const [at, header] of headers.entries()) {
    header.setAttribute("aria-sort", at !== column ? "none" : sign > 0 ? "ascending" : "descending");
  }
  const byColumn = (a?: HTMLElement, b?: HTMLElement): number =>
    a?.dataset.order
      ? Number(a.dataset.order) - Number(b?.dataset.order)
      : collator.compare(a?.textContent ?? "", b?.textContent ?? "");
  const sorted = rows.toSorted(
    (a, b) => sign * byColumn(a.cells[column], b.cells[column]) || Number(a.dataset.index) - Number(b.dataset.index),
  );
  if (sorted.some((row, at) => row !== rows[at])) required("#task-table tbody").append(...sorted);
}
