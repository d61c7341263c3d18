import type { SingleBar } from "cli-progress";
import type { OnProgress } from "../core/contract/progress.js";
import { batched } from "../core/process/batched.js";
import { oneLine, terminalText } from "../core/text/terminal-text.js";
import { plural, secondsText, shortId, verdictOf } from "../green/analysis/wording.js";
import type { Evaluation } from "../green/evaluator/evaluation.js";
import type { Tally } from "../green/evaluator/tally.js";
import type { AttemptRow } from "../green/store/records.js";
import { launch } from "../launch/launch.js";
import type { LaunchExtras, LaunchOptions } from "../launch/options.js";
import { say, showProgress } from "./output.js";
import { stopSignal } from "./signals.js";
import { pathWord } from "./views/result.js";

/** Launches with progress on stderr, lets `show` print the evaluation, says how to go on, and sets the exit status. */
export async function runLive(
  options: LaunchOptions & LaunchExtras,
  show: (evaluation: Evaluation) => void,
): Promise<void> {
  await withProgress(async ({ signal, onProgress, onStart, progress }) => {
    const evaluation = await launch({
      ...options,
      signal,
      onProgress,
      onStart,
      onTally: progress.update,
    }).finally(progress.stop);
    show(evaluation);
    return conclude(evaluation);
  });
}

interface Live {
  signal: AbortSignal;
  onProgress: OnProgress;
  onStart(dir: string): void;
  progress: RunProgress;
}

/** `work` gives the exit status. */
export async function withProgress(work: (live: Live) => Promise<number>): Promise<void> {
  const signal = stopSignal();
  const progress = process.stderr.isTTY ? await progressBar() : progressLines();
  const setUp = showProgress();
  const onProgress: OnProgress = (update) => (update.type === "notice" ? progress.say(update.text) : setUp(update));
  const onStart = (dir: string): void => progress.say(`Watch it live: gaia view ${pathWord(dir)}`);
  try {
    process.exitCode = await work({ signal, onProgress, onStart, progress });
  } catch (error) {
    if (!signal.aborted) throw error;
    say("Interrupted before the first task.");
    process.exitCode = 130;
  }
}

function conclude({ run, stop }: Evaluation): number {
  const resume = `gaia launch --resume ${pathWord(run.dir)}`;
  const noneAnswered = run.rows.every(({ status }) => status === "error");
  const orAnew = run.environment.agent.command
    ? "\nAfter a change to the command, its files or its flags, start a new run."
    : "";
  if (stop?.cause === "fatal" || stop?.cause === "streak" || stop?.cause === "outage") {
    say(`gaia: The run stopped. ${stop.message}`);
    say(`The tasks that this cost are not scored. Once it is mended: ${resume}${orAnew}`);
    return noneAnswered && stop.cause !== "outage" ? 1 : 3;
  }
  if (!stop && noneAnswered && run.rows.length > 0) {
    say(`gaia: Every task ended in an error. ${run.rows[0]?.error}`);
    say(`Once that is mended: ${resume} --retry-errors${orAnew}`);
    return 1;
  }
  if (!stop) return 0;
  say(stop.message);
  if (!stop.message.includes("--resume"))
    say(`What finished is kept. To go on: ${resume}${stop.cause === "cost" ? " --max-cost DOLLARS" : ""}`);
  if (stop.cause === "estimate") return 0;
  return stop.cause === "interrupted" ? 130 : 3;
}

export interface RunProgress {
  /** `cell` names the row's run, in a sweep. */
  update(tally: Tally, row?: AttemptRow, cell?: string): void;
  say(text: string): void;
  stop(): void;
}

function lineOf({ done, total }: Tally, row?: AttemptRow, cell?: string): string {
  if (!row) return `Running ${plural(total - done, "task")}${done > 0 ? `; ${done} done before` : ""}.`;
  return `[${done}/${total}] ${cell ? `${cell} ` : ""}${oneLine(shortId(row.task_id), 40)} ${verdictOf(row)} in ${secondsText(row.elapsed_time)}`;
}

function progressLines(): RunProgress {
  const lines = batched((text) => say(text.trimEnd()));
  return {
    update: (tally, row, cell) => lines.write(`${lineOf(tally, row, cell)}\n`),
    say(text): void {
      lines.flush();
      say(text);
    },
    stop: lines.flush,
  };
}

async function progressBar(): Promise<RunProgress> {
  const { MultiBar, Presets } = await import("cli-progress");
  const format = "{bar} {value}/{total} | {correct} correct, {errors} errors | {duration_formatted}";
  const bars = new MultiBar(
    { format, barsize: 24, clearOnComplete: true, forceRedraw: true, linewrap: null, fps: 4 },
    Presets.shades_classic,
  );
  let bar: SingleBar | undefined;
  return {
    update(tally, row, cell): void {
      bar ??= bars.create(tally.total, tally.done);
      bar.update(tally.done, tally);
      bars.log(`${lineOf(tally, row, cell)}\n`);
    },
    say: (text) => (bar ? bars.log(`${terminalText(text)}\n`) : say(text)),
    stop: () => bar && bars.stop(),
  };
}
