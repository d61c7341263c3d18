import { existsSync, readFileSync, statSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { sumBy } from "es-toolkit";
import type { TraceEvent } from "../core/contract/trace.js";
import { spanFinder } from "../green/analysis/gold.js";
import { publicRuns, publicSweep } from "../green/analysis/publish.js";
import { sharedLimit, shorten } from "../green/analysis/shorten.js";
import { countText } from "../green/analysis/wording.js";
import { writeExport } from "../green/store/files.js";
import type { AttemptRow, StoredRun, TaskRecord } from "../green/store/records.js";
import type { StoredSweep } from "../green/store/sweep.js";
import { imagePath, readTrace } from "../green/store/traces.js";
import { analyse, type Digest, type DigestOf, readDigest } from "./analysis.js";
import { type TaskData, type TurnData, withInnerTurns } from "./data.js";
import { documentEnd, documentStart, jsonBlock } from "./document.js";
import { linesOf, runsPage, sweepData } from "./page-data.js";
import { taskData, turnsInTrace } from "./task-data.js";

interface ReportOptions {
  isPublic?: boolean;
  /** The room for tool results, in characters, and for images, in bytes. */
  limits?: typeof LIMITS;
  draft?: DigestOf | undefined;
}

const LIMITS = { results: 20e6, images: 10e6 };
const MIN_RESULT_CHARS = 200;
/** Above this a task is compressed: the size of the file is what decides how soon a long run's report opens. */
const MAX_PLAIN_CHARS = 16_384;

/** Traces are read only once, up to this many characters of turns in all. */
const MAX_KEPT_CHARS = 8e6;

/** What a report needs of each trace. A run asks for it as each attempt ends, so that little is left to do at its end. */
export function reportDraft(): (run: StoredRun, task: TaskRecord, row: AttemptRow, trace?: TraceEvent[]) => Digest {
  const digests = new WeakMap<AttemptRow, Digest>();
  let room = MAX_KEPT_CHARS;
  return (run, task, row, given) => {
    const known = digests.get(row);
    if (known) return known;
    const trace = given ?? readTrace(run, row);
    const turns = room > 0 ? turnsInTrace(run, { task, row }, trace) : [];
    room -= sumBy(withInnerTurns(turns), charsOf);
    const digest = { ...readDigest(run, task, row, trace), turns: room > 0 ? turns : undefined };
    digests.set(row, digest);
    return digest;
  };
}

function charsOf({ text = "", thinking = "", calls = [] }: TurnData): number {
  return text.length + thinking.length + sumBy(calls, ({ input, output = "" }) => input.length + output.length);
}

/** Writes one HTML file that needs no network. It goes out in pieces, so a long run never sits in memory. */
export function writeReport(path: string, of: StoredRun[] | StoredSweep, options: ReportOptions = {}): void {
  const shown = !options.isPublic ? of : Array.isArray(of) ? publicRuns(of) : publicSweep(of);
  writeExport(path, reportPieces(shown, options));
}

function* reportPieces(
  of: StoredRun[] | StoredSweep,
  { isPublic = false, limits = LIMITS, draft = reportDraft() }: ReportOptions,
): Generator<string> {
  const runs = Array.isArray(of) ? of : of.runs;
  // A file does not update, so it shows a running run as stopped.
  const analyses = runs.map((run, at) => ({ ...analyse(run, at, draft), isRunning: false }));
  const sweep = Array.isArray(of) ? undefined : sweepData(of, analyses, isPublic);
  const page = { ...runsPage(analyses, isPublic), sweep };
  if (isPublic) yield documentStart(page);
  else {
    const sizes = analyses.flatMap(({ attempts }) => attempts.flatMap(({ digest }) => digest?.resultChars ?? []));
    const maxChars = Math.max(sharedLimit(sizes, limits.results), MIN_RESULT_CHARS);
    const notice = `Tool results take over ${limits.results / 1e6} MB, so this file shortens each to ${countText(maxChars)} characters, and searches only those. To read and search them whole, run: gaia view RUN`;
    yield documentStart(Number.isFinite(maxChars) ? { ...page, notice } : page);
    const images = new Set<string>();
    for (const [index, line] of linesOf(analyses).entries()) {
      const data = taskData(analyses, line);
      if (Number.isFinite(maxChars)) shortenResults(data, maxChars);
      for (const name of turnsOf(data).flatMap((turn) => turn.images ?? [])) images.add(name);
      yield taskBlock(index, JSON.stringify(data));
    }
    yield* imageBlocks(runs, images, limits.images);
  }
  yield documentEnd();
}

function turnsOf({ runs }: TaskData): TurnData[] {
  return runs.flat().flatMap(({ turns }) => withInnerTurns(turns));
}

/** The passage that holds the gold is kept. */
function shortenResults(data: TaskData, maxChars: number): void {
  const findGold = spanFinder(data.task.gold ?? "");
  const shortened = (text: string, holdsGold = false): string => {
    const notice = `Shortened from ${countText(text.length)} characters. gaia view shows it whole.`;
    return shorten(text, maxChars, notice, holdsGold ? findGold(text)[0] : undefined);
  };
  for (const turn of turnsOf(data)) {
    // A side request often holds a whole page.
    if (turn.kind === "side" && turn.text) turn.text = shortened(turn.text);
    for (const call of turn.calls ?? []) call.output &&= shortened(call.output, call.holdsGold);
  }
}

/** The browser skips such a block until `browser/sources.ts` asks for it. */
function taskBlock(index: number, json: string): string {
  if (json.length > MAX_PLAIN_CHARS) {
    return `<script type="application/gzip" id="task-${index}">${gzipSync(json, { level: 3 }).toString("base64")}</script>\n`;
  }
  return jsonBlock(`task-${index}`, json);
}

/** Where an image finds no room, its place in the trace says so. */
function* imageBlocks(runs: readonly StoredRun[], names: Set<string>, room: number): Generator<string> {
  let left = room;
  for (const name of names) {
    const path = runs.map(({ dir }) => imagePath(dir, name)).find(existsSync);
    if (!path || statSync(path).size > left) continue;
    const bytes = readFileSync(path);
    left -= bytes.length;
    yield `<script type="text/plain" id="image-${name}">${bytes.toString("base64")}</script>\n`;
  }
}
