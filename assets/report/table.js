import { searchTextOf } from "./data.js";
import { taskViewer } from "./dialog.js";
import { byId } from "./dom.js";

const TYPING_PAUSE_MS = 120;
const SEARCH_BATCH = 16;

const form = byId("filters");
const taskBody = byId("task-table").tBodies[0];
const allRows = [...taskBody.rows];
const searchNeedle = () => form.elements.search.value.trim().toLowerCase();
let latestFilter = 0;

async function applyFilters() {
  const ticket = ++latestFilter;
  const chosen = [...form.querySelectorAll("select")].filter((select) => select.value);
  const passes = (row) => chosen.every(({ name, value }) => row.dataset[name].split(" ").includes(value));
  const matching = await search(allRows.filter(passes), searchNeedle(), () => ticket !== latestFilter);
  if (ticket !== latestFilter) return;
  for (const row of allRows) row.hidden = !matching.has(row);
  byId("count").value = `${matching.size} of ${allRows.length} tasks`;
  byId("no-match").hidden = matching.size > 0;
}

async function search(rows, needle, isStale) {
  if (!needle) return new Set(rows);
  byId("count").value = "Searching…";
  const found = new Set();
  const look = async (row) => {
    const shown = `${row.dataset.id} ${[...row.cells].map((cell) => cell.textContent).join("\n")}`.toLowerCase();
    if (shown.includes(needle) || (await searchTextOf(row.dataset.index)).includes(needle)) found.add(row);
  };
  for (let at = 0; at < rows.length && !isStale(); at += SEARCH_BATCH) {
    await Promise.all(rows.slice(at, at + SEARCH_BATCH).map(look));
  }
  return found;
}

/** A header sorts up, then down, then gives the first order back. */
function sortBy(header) {
  const next = { ascending: "descending", descending: "none" }[header.getAttribute("aria-sort")] ?? "ascending";
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", next);
  const sign = { ascending: 1, descending: -1, none: 0 }[next];
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = (a, b) =>
    a.dataset.order ? a.dataset.order - b.dataset.order : collator.compare(a.textContent, b.textContent);
  const sorted = allRows.toSorted((a, b) => sign * compare(a.cells[header.cellIndex], b.cells[header.cellIndex]));
  for (const row of sorted) taskBody.append(row);
}

function wireFilters() {
  let timer;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", (event) => {
    clearTimeout(timer);
    if (event.target.name === "search") timer = setTimeout(applyFilters, TYPING_PAUSE_MS);
    else applyFilters();
  });
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.addEventListener("click", () => {
      const select = form.elements[button.dataset.filter];
      form.reset();
      select.value = button.dataset.value;
      applyFilters();
      select.focus({ preventScroll: true });
      byId("tasks").scrollIntoView();
    });
  }
  for (const header of byId("task-table").tHead.rows[0].cells) header.addEventListener("click", () => sortBy(header));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.closest("input, dialog")) return;
    event.preventDefault();
    form.elements.search.focus();
  });
}

function wireViewer() {
  const open = taskViewer({ shownRows: () => [...taskBody.rows].filter((row) => !row.hidden), needle: searchNeedle });
  taskBody.classList.add("opens");
  taskBody.addEventListener("click", (event) => {
    // A drag that selects an answer to copy is no wish to open the task.
    if (event.target.closest(".open") || getSelection().isCollapsed) open(event.target.closest("tr"));
  });
  const openLinked = () => {
    const id = new URLSearchParams(location.hash.slice(1)).get("task");
    open(allRows.find((row) => row.dataset.id === id));
  };
  window.addEventListener("hashchange", openLinked);
  openLinked();
}

wireFilters();
if (byId("viewer")) wireViewer();
applyFilters();
