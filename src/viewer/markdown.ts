import { compact } from "es-toolkit";
import type { Comparison, Side } from "../green/analysis/comparison/types.js";
import { sidesTable, timeSentence, unsharedLines } from "../green/analysis/comparison/wording.js";
import { compareRuns } from "../green/analysis/comparison.js";
import { conclusionOf, outcomeLabels, outcomes, type Pair, solePair, testText } from "../green/analysis/paired-test.js";
import { publicRuns, publicSweep, WITHHELD } from "../green/analysis/publish.js";
import { differs, settingsOf } from "../green/analysis/settings.js";
import { summarizeSweep } from "../green/analysis/sweep/result.js";
import * as sweepWords from "../green/analysis/sweep/wording.js";
import { intervalText, percentText, plural, shareText, someOf } from "../green/analysis/wording.js";
import type { StoredRun } from "../green/store/records.js";
import type { StoredSweep } from "../green/store/sweep.js";
import { commandsFor } from "./commands.js";

const MAX_IDS = 500;
const PLOT_CHARS = 50;

/** A comparison to publish. It holds no question, answer, error or trace. */
export function writeUp(stored: readonly StoredRun[]): string {
  const runs = publicRuns(stored);
  const comparison = compareRuns(runs);
  const pair = solePair(comparison);
  const { head, rows, note } = sidesTable(comparison);
  const folders = comparison.runs.map(({ side }) => `runs/${side.toLowerCase()}`);
  return compact([
    `# ${comparison.runs.map((side) => text(side.label)).join(" vs ")}`,
    lead(comparison, runs),
    pair ? `**${conclusionOf(pair)}** (${text(testText(pair))}.)` : `**${note}**`,
    "## Results",
    table([head, ...rows]),
    "Accuracy with its 95% interval:",
    fenced("text", intervalPlot(comparison.runs)),
    fenced("mermaid", accuracyChart(comparison.runs)),
    levelTable(comparison.runs),
    ...(pair ? pairSection(pair) : []),
    ...environmentSection(comparison, runs),
    "## Commands",
    `Reconstructed from the runs' records. Set your own keys, and your own values where it says ${WITHHELD}.`,
    fenced("sh", commandsFor(runs, folders)),
    "## Caveats",
    caveats(comparison, runs),
  ]).join("\n\n");
}

/** A sweep to publish, under the same rule. */
export function sweepWriteUp(stored: StoredSweep): string {
  const sweep = summarizeSweep(publicSweep(stored));
  const { cells, effects } = sweep;
  const findings = [
    `## Effects\n\n${table(sweepWords.effectsTable(sweep))}\n\n${sweepWords.EFFECTS_NOTE}`,
    `## Trade-offs\n\n${fenced("text", sweepWords.textChart(sweep))}\n\n${text(sweepWords.TRADEOFF_NOTE)}`,
  ];
  return compact([
    `# A sweep of ${text(Object.keys(cells[0]?.values ?? {}).join(" and "))}`,
    text(`${sweepWords.sweepScope(sweep)}.${sweep.complete ? "" : " The sweep is incomplete."}`),
    table(sweepWords.cellsTable(sweep)),
    ...(effects.length > 0 ? findings : []),
    sweep.caveats.length > 0 && `## Caveats\n\n${bullets(sweep.caveats)}`,
  ]).join("\n\n");
}

function lead({ runs: sides, shared_tasks }: Comparison, runs: readonly StoredRun[]): string {
  const sets = new Set(runs.map(({ environment }) => `${environment.dataset.name} ${environment.settings.split}`));
  const scores = sides.map((side) => `${text(side.label)} (${side.side}) scored ${percentText(side.accuracy)}`);
  return `On ${plural(shared_tasks, "shared task")} of ${text([...sets].join(" and "))}, ${new Intl.ListFormat("en").format(scores)}.`;
}

/** Plain characters, for the places that do not draw Mermaid. */
function intervalPlot(sides: Side[]): string {
  const column = (percent: number): number => Math.round((percent * PLOT_CHARS) / 100);
  const lines = sides.map(({ side, accuracy, accuracy_ci95: [low, high] }) => {
    const cells = Array.from({ length: PLOT_CHARS + 1 }, (_, at) =>
      at === column(accuracy) ? "●" : at >= column(low) && at <= column(high) ? "━" : "·",
    );
    return `${side.padEnd(3)}${cells.join("")}  ${percentText(accuracy)} (${intervalText([low, high])})`;
  });
  return [...lines, `   ${"0%".padEnd(PLOT_CHARS / 2 - 1)}${"50%".padEnd(PLOT_CHARS / 2 - 2)}100%`].join("\n");
}

/** Runs go by their letters, because Mermaid has no sure way to quote a label. */
function accuracyChart(sides: Side[]): string {
  return [
    "xychart-beta",
    '  title "Accuracy on the shared tasks"',
    `  x-axis [${sides.map(({ side }) => `"${side}"`).join(", ")}]`,
    '  y-axis "Percent" 0 --> 100',
    `  bar [${sides.map((side) => side.accuracy.toFixed(1)).join(", ")}]`,
  ].join("\n");
}

function levelTable(sides: Side[]): string | false {
  const levels = sides[0]?.by_level.map(({ level }) => `Level ${level}`) ?? [];
  const row = (side: Side): string[] => [side.side, ...side.by_level.map((at) => shareText(at.score, at.max_score))];
  return levels.length > 1 && table([["Run", ...levels], ...sides.map(row)]);
}

function pairSection(pair: Pair): string[] {
  const labels = outcomeLabels(pair);
  const ids = outcomes
    .filter((outcome) => pair[outcome] > 0)
    .map((outcome) => `- ${labels[outcome]}: ${text(someOf(pair.task_ids[outcome], MAX_IDS))}`);
  return [
    "## Task by task",
    table([Object.values(labels), outcomes.map((outcome) => String(pair[outcome]))]),
    timeSentence(pair),
    `<details><summary>Task ids</summary>\n\n${ids.join("\n")}\n\n</details>`,
  ];
}

function environmentSection({ differences, runs: sides }: Comparison, runs: readonly StoredRun[]): (string | false)[] {
  const same = settingsOf(runs).filter((setting) => !differs(setting));
  const differing = differences.map(({ name, values }) => [name, ...values.map((value) => value ?? "not recorded")]);
  const shared = same.map(({ name, values }) => [name, values[0] ?? ""]);
  return [
    "## Environment",
    differing.length > 0 ? "Settings that differ:" : "No recorded setting differs.",
    differing.length > 0 && table([["Setting", ...sides.map(({ side }) => side)], ...differing]),
    shared.length > 0 && "Settings that the runs share:",
    shared.length > 0 && table([["Setting", "Value"], ...shared]),
  ];
}

function caveats(comparison: Comparison, runs: readonly StoredRun[]): string {
  const settings = runs.map((run) => run.environment);
  return bullets([
    ...comparison.caveats,
    ...unsharedLines(comparison),
    settings.some(({ settings }) => settings.repeat === 1) &&
      "With one attempt a task, another run of the same agent would get some verdicts differently.",
    settings.some(({ dataset, settings }) => dataset.name === "gaia" && settings.split === "validation") &&
      "GAIA's validation answers circulate on the web and may be in a model's training data.",
    "The intervals and the test treat the tasks as a sample. They say nothing about other kinds of task.",
    "A lead that is not significant does not show that the agents are equal.",
  ]);
}

function bullets(items: (string | false)[]): string {
  return items.flatMap((item) => (item ? `- ${text(item)}` : [])).join("\n");
}

function table([head = [], ...rows]: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map(text).join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}

/** An underscore inside a word is no markup, and is left so that the source stays readable. */
function text(words: string): string {
  return words
    .replace(/\s+/g, " ")
    .replace(/[\\`*[\]|~$]|(?<![a-z\d])_|_(?![a-z\d])/gi, "\\$&")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;");
}

function fenced(language: string, body: string): string {
  const fence = "`".repeat(Math.max(2, ...(body.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}${language}\n${body}\n${fence}`;
}
