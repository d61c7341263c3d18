import { basename, posix, resolve } from "node:path";
import { GaiaError } from "../../core/contract/errors.js";
import { summarizeSweep } from "../../green/analysis/sweep/result.js";
import { countText, moneyText, percentText, plural, scopeText } from "../../green/analysis/wording.js";
import { isSweepFolder, readSweepRecord } from "../../green/store/sweep.js";
import { type Analysis, allAttempts } from "../analysis.js";
import { fillsOf, track } from "../charts.js";
import { documentEnd, documentStart } from "../document.js";
import { type Content, type Html, html, warnings } from "../html.js";
import { startText } from "../page.js";
import { accuracySoFar, spendSoFar } from "../progress.js";
import type { Catalog } from "./catalog.js";
import { sweepSection } from "./sweep-section.js";

interface Listed {
  name: string;
  /** Or why the run cannot be read. */
  analysis: Analysis | string;
}

export function runListPage(catalog: Catalog): Html {
  const found = [...catalog.folders()].map(([name, dir]) => ({ name, analysis: analysisOf(catalog, dir) }));
  const runs = newestFirst(found, catalog.root);
  const empty = html`<p class="note">There is no run here yet. One that <code>gaia launch</code> starts appears by itself.</p>`;
  const head = html`<tr><th><span class="unseen">Compare</span></th><th>Run</th><th>Model</th><th>State</th><th class="number">Accuracy</th><th class="number">Cost</th></tr>`;
  const list = html`<div class="card flush" data-live="runs">${runs.length === 0 ? empty : html`<table id="run-table"><thead>${head}</thead><tbody>${runs.map(runRow)}</tbody></table>`}</div>`;
  const sections = sweepsAmong(runs, catalog.root);
  const sweeps = html`<div id="sweeps" data-live="sweeps">${sections}</div>`;
  // In a folder of many runs, old sweeps must not push a running run off the screen.
  const isOneSweep = isSweepFolder(catalog.root);
  const link =
    !isOneSweep && sections.length > 0 && html` · <a href="#sweeps">${plural(sections.length, "sweep")} ↓</a>`;
  return html`${documentStart("Runs · GAIA viewer", "runs")}
    <header class="top" data-changing>
      <div><p class="eyebrow">GAIA viewer</p><h1>Runs</h1><p class="muted" data-live="count">${plural(runs.length, "run")} in <code>${catalog.root}</code>${link}</p></div>
      <button type="button" id="compare" class="primary" disabled>Tick runs to compare them</button>
    </header>
    <main>${isOneSweep ? [sweeps, list] : [list, sweeps]}</main>
    ${documentEnd()}`;
}

/** A sweep's cells start together, so they stand in the order of their folders. */
function newestFirst(runs: Listed[], root: string): Listed[] {
  const sweepStarts = new Map<string, string>();
  const keyOf = ({ name, analysis }: Listed): string => {
    const [parent, start] = [
      posix.dirname(name),
      typeof analysis === "string" ? "" : analysis.run.environment.started_at,
    ];
    if (!sweepStarts.get(parent) && isSweepFolder(resolve(root, parent))) sweepStarts.set(parent, start);
    return `${sweepStarts.get(parent) ?? start} ${name}`;
  };
  return runs
    .map((run) => ({ run, key: keyOf(run) }))
    .sort((a, b) => (a.key < b.key ? 1 : -1))
    .map(({ run }) => run);
}

/** A sweep is a folder of runs with a record of its own. One that lacks a cell is shown only as its runs. */
function sweepsAmong(runs: Listed[], root: string): Content[] {
  return [...new Set(runs.map(({ name }) => posix.dirname(name)))].flatMap((name): Content[] => {
    const dir = resolve(root, name);
    if (!isSweepFolder(dir)) return [];
    try {
      const record = readSweepRecord(dir);
      const nameOf = (folder: string): string => posix.join(name, folder);
      const analyses = record.cells.map(({ folder }) => runs.find((run) => run.name === nameOf(folder))?.analysis);
      const cells = analyses.flatMap((analysis) => (typeof analysis === "object" ? [analysis.run] : []));
      if (cells.length < analyses.length) return [];
      return [sweepSection(basename(dir), summarizeSweep({ ...record, dir, runs: cells }), nameOf)];
    } catch (error) {
      if (error instanceof GaiaError) return [warnings([error.message])];
      throw error;
    }
  });
}

function analysisOf(catalog: Catalog, dir: string): Analysis | string {
  try {
    return catalog.analyse(dir, 0, false);
  } catch (error) {
    if (error instanceof GaiaError) return error.message;
    throw error;
  }
}

function runRow({ name, analysis }: Listed): Html {
  if (typeof analysis === "string") {
    return html`<tr><td></td><td class="run">${name}</td><td colspan="4" class="muted damaged">${analysis}</td></tr>`;
  }
  const { result, run } = analysis;
  const spent = spendSoFar(analysis);
  const folder = result.label !== null && result.label !== name && `${name} · `;
  return html`<tr>
    <td><input type="checkbox" value="${name}" aria-label="Compare ${name}"></td>
    <td class="run"><a href="run?${String(new URLSearchParams({ run: name }))}">${result.label ?? name}</a><p class="note">${folder}<time>${startText(run.environment.started_at)}</time></p></td>
    <td class="model">${result.model ?? run.environment.agent.card?.name ?? "not recorded"}<p class="note">${scopeText(result)}</p></td>
    <td class="state">${stateCell(analysis)}</td>
    <td class="number accuracy">${accuracyCell(analysis)}</td>
    <td class="number cost">${spent !== null && moneyText(spent)}</td>
  </tr>`;
}

function stateCell(analysis: Analysis): Html {
  const attempts = allAttempts(analysis);
  const { isRunning, result, run } = analysis;
  const ended = `${countText(run.rows.length)} of ${countText(attempts.length)}`;
  const state = result.complete ? "Finished" : `${isRunning ? "Running" : "Stopped"} · ${ended}`;
  return html`<span class="${isRunning && "live"}">${state}</span>${track(fillsOf(attempts), attempts.length)}`;
}

function accuracyCell(analysis: Analysis): Content {
  const { accuracy, score, max_score } = analysis.result;
  const soFar = analysis.isRunning ? accuracySoFar(analysis) : null;
  if (soFar !== null) return html`<strong class="muted">${percentText(soFar)}</strong><p class="note">so far</p>`;
  const tally = score !== null && html`<p class="note">${countText(score)} of ${countText(max_score ?? 0)} right</p>`;
  return [
    accuracy === null ? html`<span class="muted">none</span>` : html`<strong>${percentText(accuracy)}</strong>`,
    tally,
  ];
}
