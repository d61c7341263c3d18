import { packagePath } from "../src/core/process/package.js";
import { describe, type Measured, measure } from "./measure.js";
import { medianBy } from "./median.js";
import { launchScripted } from "./ours.js";
import { pythonWith } from "./python.js";
import { RELEASE, releasedCommand } from "./release.js";
import { percent, type Row, times } from "./row.js";
import { expectAllRight, onScript, type Setting, type Workload } from "./scripted.js";

const INSPECT = "0.3.298";
const full: Workload = { tasks: 466, calls: 3, concurrency: 16, secondsPerCall: 0 };

async function inspect({ dataset, baseUrl, concurrency, tasks, records }: Setting): Promise<Measured> {
  const program = pythonWith("inspect", [`inspect-ai==${INSPECT}`, "openai"]);
  const args = [
    packagePath("bench/peers/inspect_run.py"),
    "metadata.jsonl",
    baseUrl,
    concurrency,
    records ? "records" : "calculator",
  ];
  const measured = await measure({ program, args, cwd: dataset });
  expectAllRight("inspect-ai", Number(measured.stdout), tasks);
  return measured;
}

/** The median trial of each side. They take turns, since a shared machine's speed drifts. */
async function medians(folder: string, load: Workload, peer = inspect, trials = 3): Promise<[Measured, Measured]> {
  const ours: Measured[] = [];
  const theirs: Measured[] = [];
  for (let trial = 0; trial < trials; trial++) {
    ours.push(await onScript(folder, load, launchScripted));
    theirs.push(await onScript(folder, load, peer));
  }
  const median = (side: Measured[]): Measured => medianBy(side, ({ seconds }) => seconds) as Measured;
  return [median(ours), median(theirs)];
}

function againstRelease(measure: string, load: Workload, trials: number, target: number): Row {
  return async ({ folder }) => {
    const bin = releasedCommand();
    const [ours, theirs] = await medians(folder, load, (setting) => launchScripted({ ...setting, bin }), trials);
    const speed = theirs.seconds / ours.seconds;
    return [
      {
        measure: `${measure}, instant model, median of ${trials}`,
        ours: describe(ours),
        beside: `${RELEASE}: ${describe(theirs)}`,
        target: `${target}× as fast`,
        result: `${times(speed)} as fast`,
        holds: speed >= target,
      },
    ];
  };
}

export const releaseThroughput = againstRelease("466 three-call tasks at concurrency 16", full, 3, 1.7);
export const releaseStartup = againstRelease("Start to result for one three-call task", { ...full, tasks: 1 }, 7, 1.5);

export const throughput: Row = async ({ folder }) => {
  const [ours, theirs] = await medians(folder, full);
  const [speed, memory] = [theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes];
  return [
    {
      measure: "466 three-call tasks, instant model, concurrency 16, median of 3",
      ours: describe(ours),
      beside: `inspect-ai ${INSPECT}: ${describe(theirs)}`,
      target: "6× as fast, in no more memory",
      result: `${times(speed)} as fast, in ${times(memory)} its memory`,
      holds: speed >= 6 && memory <= 1,
    },
  ];
};

export const realistic: Row = async ({ folder }) => {
  const load: Workload = { tasks: 165, calls: 40, concurrency: 16, secondsPerCall: 0, records: true };
  // The peer takes minutes, in which a shared machine's speed drifts, so ours runs before and after it.
  const before = await onScript(folder, load, launchScripted);
  const theirs = await onScript(folder, load, inspect);
  const after = await onScript(folder, load, launchScripted);
  const mean = (field: "seconds" | "cpuSeconds"): number => (before[field] + after[field]) / 2;
  const megabytes = Math.max(before.megabytes, after.megabytes);
  const ours = { ...after, seconds: mean("seconds"), cpuSeconds: mean("cpuSeconds"), megabytes };
  const [speed, memory] = [theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes];
  return [
    {
      measure: "165 tasks of 40 steps with 24 KB results, whole history sent, instant model, concurrency 16",
      ours: describe(ours),
      beside: `inspect-ai ${INSPECT}: ${describe(theirs)}`,
      target: "6× as fast, in no more memory",
      result: `${times(speed)} as fast, in ${times(memory)} its memory`,
      holds: speed >= 6 && memory <= 1,
    },
  ];
};

export const startup: Row = async ({ folder }) => {
  const [ours, theirs] = await medians(folder, { ...full, tasks: 1 });
  const speed = theirs.seconds / ours.seconds;
  return [
    {
      measure: "Start to result for one three-call task, instant model, median of 3",
      ours: describe(ours),
      beside: `inspect-ai ${INSPECT}: ${describe(theirs)}`,
      target: "3× as fast",
      result: `${times(speed)} as fast`,
      holds: speed >= 3,
    },
  ];
};

export const overhead: Row = async ({ folder }) => {
  const load: Workload = { tasks: 466, calls: 2, concurrency: 32, secondsPerCall: 1 };
  const ideal = Math.ceil(load.tasks / load.concurrency) * load.calls * load.secondsPerCall;
  const ours = await onScript(folder, load, launchScripted);
  return [
    {
      measure: "466 two-call tasks, 1 s a call, concurrency 32, start-up included",
      ours: describe(ours),
      beside: `the ideal: ${ideal} s`,
      target: "within 5%",
      result: `${percent(ours.seconds / ideal - 1)} over`,
      holds: ours.seconds <= ideal * 1.05,
    },
  ];
};

export const scale: Row = async ({ folder }) => {
  const once = await onScript(folder, full, launchScripted);
  const tenfold = await onScript(folder, { ...full, tasks: full.tasks * 10 }, launchScripted);
  const [time, memory] = [tenfold.seconds / once.seconds, tenfold.megabytes / once.megabytes];
  return [
    {
      measure: "Ten times the tasks: 4,660",
      ours: describe(tenfold),
      beside: `466 tasks: ${describe(once)}`,
      target: "at most 11× the time and 1.5× the memory",
      result: `${times(time)} the time, ${times(memory)} the memory`,
      holds: time <= 11 && memory <= 1.5,
    },
  ];
};
