import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { scorers } from "../src/core/answers/scorers.js";
import { openAttempt } from "../src/core/attempt/context.js";
import type { BenchmarkTask } from "../src/core/contract/benchmark.js";
import type { ModelInfo } from "../src/core/contract/profile.js";
import type { ToolCall } from "../src/core/contract/trace.js";
import { listen } from "../src/core/net/listen.js";
import { packagePath } from "../src/core/process/package.js";
import { readGreenSettings, readPurpleSettings } from "../src/core/settings/settings.js";
import { type LoadedBenchmark, loadBenchmark } from "../src/green/benchmarks/index.js";
import { graderOf } from "../src/green/scoring/scorer.js";
import { readRun } from "../src/green/store/reader.js";
import { runCalls } from "../src/purple/agent/calls.js";
import { specsOf } from "../src/purple/agent/tool-specs.js";
import { maxCharsFor } from "../src/purple/tools/cut.js";
import { openToolbox, type Toolbox } from "../src/purple/tools/toolbox.js";
import { openWorkspace } from "../src/purple/tools/workspace.js";
import { measure } from "./measure.js";
import { launchPractice } from "./ours.js";
import { pythonWith } from "./python.js";
import { type Finding, type Options, type Row, times } from "./row.js";

const VERSION = "1.26.0";
/** Its own default of 20 would only add to the time and tokens of the tasks that it fails. */
const MOST_STEPS = 6;

interface Spent {
  right: number;
  promptTokens: number;
  /** Within tasks. Neither side's start-up counts. */
  seconds: number;
}

interface Contest extends Options {
  baseUrl: string;
  python: string;
  model: ModelInfo;
  benchmark: LoadedBenchmark;
  toolbox: Toolbox;
}

export const smolagents: Row = async (options) => {
  const { baseUrl } = options;
  if (!baseUrl) throw new Error("The smolagents row needs --base-url of `gaia model`.");
  const python = pythonWith("smolagents", [`smolagents[openai]==${VERSION}`]);
  const { rows, environment } = readRun(await launchPractice(options, baseUrl));
  const ours = sum(
    rows.map((row) => ({
      right: Number(row.is_correct),
      promptTokens: row.usage?.prompt_tokens ?? 0,
      seconds: row.elapsed_time,
    })),
  );
  console.error(`gaia: ${describe(ours)}`);
  const model = environment.agent.profile?.model;
  if (!model) throw new Error("The run does not name its model.");

  const benchmark = await loadBenchmark({
    dataset: "practice",
    split: "validation",
    level: 1,
    grade: graderOf(scorers.official),
    settings: readGreenSettings({}),
  });
  const settings = readPurpleSettings({ PATH: process.env.PATH, ...benchmark.agentSettings });
  const toolbox = await openToolbox({ settings, model }, options.tools.split(","), {});
  try {
    const tasks = benchmark.tasks.filter(({ id }) => rows.some(({ task_id }) => task_id === id));
    await benchmark.prepare(tasks);
    const findings: Finding[] = [];
    for (const kind of ["CodeAgent", "ToolCallingAgent"]) {
      const spent: Spent[] = [];
      for (const task of tasks)
        spent.push(await attempt(kind, task, { ...options, baseUrl, python, model, benchmark, toolbox }));
      findings.push(findingOf(`Practice level 1, ${tasks.length} tasks, on ${model.name}`, kind, ours, sum(spent)));
    }
    return findings;
  } finally {
    await Promise.all([toolbox.close(), benchmark.close()]);
  }
};

/** The peer gets the question that we get, and calls our own tools over loopback. */
async function attempt(kind: string, task: BenchmarkTask, contest: Contest): Promise<Spent> {
  const { benchmark, toolbox, model, baseUrl, timeout } = contest;
  const open = await benchmark.open(task);
  const question = { ...open.question, limits: {} };
  const workspace = await openWorkspace(question.files);
  const context = {
    question,
    workspace,
    maxChars: maxCharsFor(model.window),
    ...openAttempt(),
  };
  const server = await listen(async (request, response) => {
    const [result] = await runCalls([(await json(request)) as ToolCall], toolbox.tools, 0, context);
    response.end(result?.text);
  });
  try {
    const cwd = mkdtempSync(join(contest.folder, `${kind}-`));
    const tools = specsOf(toolbox.tools, "short");
    const job = {
      kind,
      text: question.text,
      files: workspace.names,
      tools,
      toolsUrl: server.url,
      baseUrl,
      model,
      timeout,
      maxSteps: MOST_STEPS,
    };
    writeFileSync(join(cwd, "job.json"), JSON.stringify(job));
    const { stdout } = await measure({
      program: contest.python,
      args: [packagePath("bench/peers/smolagents_run.py"), "job.json"],
      cwd,
    });
    const { reply, error, promptTokens, seconds } = JSON.parse(stdout.trim().split("\n").at(-1) ?? "");
    const right =
      reply !== null &&
      (await open.judge({ reply, endedBy: null, usage: null }, { signal: AbortSignal.timeout(60_000) })).correct ===
        true;
    const spent = { right: Number(right), promptTokens, seconds };
    console.error(
      `${kind} ${task.id.slice(0, 8)}: ${describe(spent)}; ${JSON.stringify(reply ?? error).slice(0, 120)}`,
    );
    return spent;
  } finally {
    await Promise.all([server.close(), workspace.close(), open.close()]);
  }
}

function sum(parts: Spent[]): Spent {
  const total = (field: keyof Spent): number => parts.reduce((amount, part) => amount + part[field], 0);
  return { right: total("right"), promptTokens: total("promptTokens"), seconds: total("seconds") };
}

function describe({ right, promptTokens, seconds }: Spent): string {
  return `${right} right, ${promptTokens} prompt tokens, ${seconds.toFixed(0)} s`;
}

function findingOf(measure: string, kind: string, ours: Spent, theirs: Spent): Finding {
  const [tokens, time] = [ours.promptTokens / theirs.promptTokens, ours.seconds / theirs.seconds];
  return {
    measure,
    ours: describe(ours),
    beside: `smolagents ${VERSION} ${kind}: ${describe(theirs)}`,
    target: "more right, with half the prompt tokens, in half the time",
    result: `${ours.right} against ${theirs.right} right, ${times(tokens)} the tokens, ${times(time)} the time`,
    holds: ours.right > theirs.right && tokens <= 0.5 && time <= 0.5,
  };
}
