import { packageVersion } from "../core/process/package.js";
import { compareRuns, whyIncomparable } from "../green/analysis/comparison.js";
import { settingsOf } from "../green/analysis/settings.js";
import { scopeText } from "../green/analysis/wording.js";
import { type Analysis, unreadTraces } from "./analysis.js";
import { charts } from "./charts.js";
import { documentStart } from "./document.js";
import { headline } from "./headline.js";
import { type Content, type Html, html, table, warnings } from "./html.js";
import { runningCard } from "./progress.js";
import { taskLines } from "./task-lines.js";
import { taskTable } from "./task-table.js";
import { settingRow, sideBadge, versus } from "./versus.js";

export interface PageOptions {
  kind: "report" | "run";
  isPublic?: boolean;
  /** Said at the top. */
  notices?: string[];
  /** The title links back to a list of runs. */
  hasList?: boolean;
}

/** One run, or several side by side, up to the page's data and script. A served page renews each `data-live` part. */
export function runPage(analyses: Analysis[], { kind, isPublic = false, notices = [], hasList }: PageOptions): Html {
  const title = analyses.map((analysis) => analysis.name).join(" vs ");
  const solo = analyses.length === 1 ? analyses[0] : undefined;
  const scopes = solo ? [description(solo)] : [...new Set(analyses.map(({ result }) => scopeText(result)))];
  const isChanging = analyses.some((analysis) => analysis.isRunning || unreadTraces(analysis) > 0);
  const product = kind === "report" ? "GAIA report" : "GAIA viewer";
  const jumps = ["Summary", "Tasks", "Settings"].map(
    (name) => html`<button type="button" class="link" data-jump="${name.toLowerCase()}">${name}</button>`,
  );
  return html`${documentStart(`${title} · ${product}`, kind)}
    <header class="top"${isChanging && html` data-changing`}>
      <div><p class="eyebrow">${hasList ? html`<a href="./">← All runs</a>` : product}</p><h1>${title}</h1><p class="muted">${scopes.join(" / ")}</p></div>
      <nav aria-label="Sections">${jumps}</nav>
    </header><main>
    <section id="summary" aria-labelledby="summary-title"><h2 id="summary-title" class="unseen">Summary</h2>
      ${warnings(notices)}${solo ? overview(solo, isPublic, false) : livePart("versus", comparison(analyses, isPublic))}</section>
    <section id="tasks"><h2>Tasks</h2>${taskTable(analyses, taskLines(analyses), isPublic)}</section>
    ${!solo && analyses.map((analysis) => ownSection(analysis, isPublic))}
    ${settings(analyses, isPublic)}</main>${footer(kind, isPublic)}${!isPublic && dialog}`;
}

export function startText(startedAt: string): string {
  return startedAt.replace(/^(.{10})T(\d\d:\d\d).*Z$/, "$1 $2 UTC");
}

function livePart(name: string, content: Content): Html {
  return html`<div class="stack" data-live="${name}">${content}</div>`;
}

function overview(analysis: Analysis, isPublic: boolean, isOneOfSeveral: boolean): Content {
  return [
    livePart(`headline ${analysis.side}`, [headline(analysis), !isPublic && runningCard(analysis)]),
    livePart(`charts ${analysis.side}`, charts(analysis, { isPublic, isOneOfSeveral })),
  ];
}

function comparison(analyses: Analysis[], isPublic: boolean): Content {
  const runs = analyses.map(({ run }) => run);
  const obstacle = whyIncomparable(runs);
  return obstacle ? warnings([`These runs have no paired test. ${obstacle}`]) : versus(compareRuns(runs, { isPublic }));
}

function description({ result, run }: Analysis): string {
  return [result.model, scopeText(result), startText(run.environment.started_at)].filter(Boolean).join(" · ");
}

function ownSection(analysis: Analysis, isPublic: boolean): Html {
  return html`<section><h2>${sideBadge(analysis.side)} ${analysis.name}</h2>
    <p class="muted">On all its own tasks · ${description(analysis)}</p>${overview(analysis, isPublic, true)}</section>`;
}

function settings(analyses: Analysis[], isPublic: boolean): Html {
  const runs = analyses.map((analysis) => analysis.run);
  const rows = settingsOf(runs, { isPublic }).map(settingRow);
  const head = ["Setting", ...analyses.map(({ side, name }) => html`${sideBadge(side)} ${name}`)];
  const body =
    analyses.length > 1
      ? table("Settings", head, rows)
      : html`<dl class="settings">${rows.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
  return html`<section id="settings"><h2>Settings</h2><div class="card">${body}</div></section>`;
}

function footer(kind: PageOptions["kind"], isPublic: boolean): Html {
  const terms = isPublic
    ? "This report holds no question, answer or trace."
    : html`This ${kind === "report" ? "file" : "page"} holds questions, answers and traces. GAIA's may not be shared: publish the output of <code>gaia report --public</code> instead.`;
  return html`<footer>${terms} Written by gaia-agentbeats ${packageVersion()}.</footer>`;
}

const dialog = html`<dialog id="viewer" aria-labelledby="viewer-title">
  <header>
    <h2 id="viewer-title">Task</h2>
    <div class="actions">
      <button type="button" id="previous" aria-label="Previous task" title="Previous task (k)">←</button>
      <button type="button" id="next" aria-label="Next task" title="Next task (j)">→</button>
      <button type="button" id="close" title="Close (Esc)">Close</button>
    </div>
  </header>
  <div id="viewer-body" tabindex="-1"></div>
</dialog>`;
