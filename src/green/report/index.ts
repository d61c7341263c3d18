import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { packagePath, packageVersion } from "../../core/process/package.js";
import { compareRuns, solePair, whyIncomparable } from "../analysis/comparison.js";
import { settingsOf } from "../analysis/settings.js";
import { scopeText } from "../analysis/wording.js";
import { writeExport } from "../store/files.js";
import type { StoredRun } from "../store/records.js";
import { type Analysis, analyse } from "./analysis.js";
import { charts } from "./charts.js";
import { headline } from "./headline.js";
import { type Html, html, table, warnings } from "./html.js";
import { taskData } from "./task-data.js";
import { taskLines, taskTable } from "./task-table.js";
import { settingRow, sideBadge, versus } from "./versus.js";

export interface ReportOptions {
  /** Leaves out questions, answers, errors and traces. */
  isPublic?: boolean;
}

/** Writes one HTML file that needs no network. It goes out in pieces, so a long run never sits in memory. */
export function writeReport(path: string, runs: readonly StoredRun[], { isPublic = false }: ReportOptions = {}): void {
  writeExport(path, page(runs, isPublic));
}

function* page(runs: readonly StoredRun[], isPublic: boolean): Generator<string> {
  const analyses = runs.map((run, at) => analyse(run, at, isPublic));
  const obstacle = whyIncomparable(runs);
  const comparison = obstacle ? undefined : compareRuns(runs, { isPublic });
  const lines = taskLines(analyses);
  const script = bundledScript();
  const solo = analyses.length === 1 ? analyses[0] : undefined;
  const summary = solo
    ? [headline(solo), charts(solo, true)]
    : comparison
      ? versus(comparison)
      : warnings([`These runs have no paired test. ${obstacle}`]);

  yield opening(analyses, script).markup;
  yield html`<section id="summary" aria-labelledby="summary-title"><h2 id="summary-title" class="unseen">Summary</h2>${summary}</section>
    <section id="tasks"><h2>Tasks</h2>`.markup;
  for (const piece of taskTable(analyses, lines, { isPublic, pair: comparison && solePair(comparison) })) {
    yield piece.markup;
  }
  yield html`</section>${!solo && analyses.map(ownSection)}${settings(analyses, isPublic)}</main>${footer(isPublic)}`
    .markup;
  if (!isPublic) {
    yield asset("dialog.html");
    for (const [index, line] of lines.entries()) yield taskData(analyses, line, index);
  }
  yield `<script type="module">${script}</script>\n</body>\n</html>\n`;
}

function asset(name: string): string {
  // A browser hashes a script after turning CRLF into LF.
  return readFileSync(packagePath(`assets/report/${name}`), "utf8").replaceAll("\r\n", "\n");
}

/** The modules become one, in the order that they depend on each other. Each import must be on a line of its own. */
function bundledScript(): string {
  const modules = ["dom.js", "data.js", "trace.js", "dialog.js", "table.js"].map(asset);
  return modules.join("\n").replace(/^import .*\n|^export /gm, "");
}

function opening(analyses: Analysis[], script: string): Html {
  const title = analyses.map((analysis) => analysis.name).join(" vs ");
  const digest = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${digest}'; base-uri 'none'; form-action 'none'`;
  const scopes = [...new Set(analyses.map(analyses.length === 1 ? description : ({ result }) => scopeText(result)))];
  return html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <title>${title} · GAIA report</title>
    <style>${{ markup: ["page.css", "charts.css", "tasks.css", "trace.css"].map(asset).join("") }}</style>
    </head><body>
    <header class="top">
      <div><p class="eyebrow">GAIA report</p><h1>${title}</h1><p class="muted">${scopes.join(" / ")}</p></div>
      <nav aria-label="Sections"><a href="#summary">Summary</a><a href="#tasks">Tasks</a><a href="#settings">Settings</a></nav>
    </header><main>`;
}

function description({ result, run }: Analysis): string {
  const started = run.environment.started_at.replace(/^(.{10})T(\d\d:\d\d).*Z$/, "$1 $2 UTC");
  return [result.model, scopeText(result), started].filter(Boolean).join(" · ");
}

function ownSection(analysis: Analysis): Html {
  return html`<section><h2>${sideBadge(analysis.side)} ${analysis.name}</h2>
    <p class="muted">On all its own tasks · ${description(analysis)}</p>
    ${headline(analysis)}${charts(analysis, false)}</section>`;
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

function footer(isPublic: boolean): Html {
  const terms = isPublic
    ? "This report holds no question, answer or trace."
    : html`This file holds questions, answers and traces. GAIA's may not be shared: publish the output of <code>gaia report --public</code> instead.`;
  return html`<footer>${terms} Written by gaia-agentbeats ${packageVersion()}.</footer>`;
}
