import { loadTask } from "./data.js";
import { byId, element, markMatches } from "./dom.js";
import { conversation, picker } from "./trace.js";

const verdictWords = { correct: "Right", wrong: "Wrong", timeout: "Time-out", error: "Error", unscored: "Unscored" };

/** Sets up the task viewer, and gives the function that opens a table row in it. */
export function taskViewer({ shownRows, needle }) {
  const [dialog, body] = [byId("viewer"), byId("viewer-body")];
  let current;
  const neighbour = (offset) => shownRows()[shownRows().indexOf(current) + offset];

  async function open(row) {
    if (!row) return;
    current = row;
    const data = await loadTask(row.dataset.index);
    if (current !== row) return;
    byId("viewer-title").textContent = data.task.task_id;
    byId("previous").disabled = !neighbour(-1);
    byId("next").disabled = !neighbour(1);
    body.replaceChildren(taskView(data.task, data.stepsTitle), runsView(data.runs, needle()));
    dialog.classList.toggle("wide", data.runs.length > 1);
    if (!dialog.open) dialog.showModal();
    body.focus();
    body.scrollTop = 0;
    markMatches(body.firstChild, needle());
    body.querySelector("mark")?.scrollIntoView({ block: "center" });
    history.replaceState(null, "", `#task=${encodeURIComponent(data.task.task_id)}`);
  }

  byId("previous").addEventListener("click", () => open(neighbour(-1)));
  byId("next").addEventListener("click", () => open(neighbour(1)));
  byId("close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("keydown", (event) => {
    const offset = { j: 1, k: -1 }[event.key];
    if (offset && !event.ctrlKey && !event.metaKey && !event.altKey) open(neighbour(offset));
  });
  dialog.addEventListener("close", () => {
    if (dialog.open) return;
    history.replaceState(null, "", location.pathname + location.search);
    current.querySelector(".open").focus();
  });
  return open;
}

function taskView({ level, file_name, question, gold, steps }, stepsTitle) {
  return element(
    "div",
    "brief",
    element("p", "eyebrow", `Question · level ${level}`),
    element("div", "prose", question),
    file_name && element("p", "muted", `Attachment: ${file_name}`),
    gold !== null && element("p", "pair", element("span", "muted", "Gold"), element("strong", "", gold)),
    steps && element("details", "", element("summary", "", stepsTitle), element("div", "prose", steps)),
  );
}

function runsView(runs, needle) {
  const views = runs.map(({ side, name, attempts }) => {
    const title = runs.length > 1 && element("h3", "", element("span", "badge", side), ` ${name}`);
    return element("section", "", title, attemptsView(attempts, needle));
  });
  return element("div", "runs", views);
}

function attemptsView(attempts, needle) {
  if (attempts.length === 0) return element("p", "note", "Not run.");
  const slot = element("div");
  const show = (at) => {
    slot.replaceChildren(element("div", "", outcomeView(attempts[at]), conversation(attempts[at])));
    markMatches(slot, needle);
  };
  const names = attempts.map(({ verdict }, at) => `Repeat ${at}: ${verdictWords[verdict].toLowerCase()}`);
  const matching = attempts.findIndex((attempt) => needle && JSON.stringify(attempt).toLowerCase().includes(needle));
  const repeats = picker("Repeat", names, show, Math.max(matching, 0));
  return [attempts.length > 1 && repeats, slot];
}

function outcomeView({ verdict, answer, error, cause, facts }) {
  return element(
    "div",
    `outcome ${verdict}`,
    element("p", "pair", element("span", "verdict", verdictWords[verdict]), element("strong", "", answer)),
    cause && element("p", "", element("span", "tag", cause.label), ` ${cause.detail}`),
    error && element("div", "output", error),
    element("p", "note", facts.map(([name, value]) => `${name}: ${value}`).join(" · ")),
  );
}
