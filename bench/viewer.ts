import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import type { ChatMessage, TraceEvent } from "../src/core/contract/trace.js";
import { compactContexts } from "../src/core/contract/transcript.js";
import { usageOf } from "../src/core/contract/usage.js";
import { packagePath } from "../src/core/process/package.js";
import { which } from "../src/core/process/which.js";
import { readHost } from "../src/core/settings/host.js";
import { createRun } from "../src/green/store/folder.js";
import { readRun } from "../src/green/store/reader.js";
import { type Command, measure, start } from "./measure.js";
import type { Finding, Row } from "./row.js";
import { openTab, type Tab } from "./viewer-tab.js";

const [TASKS, REPEATS, STEPS, RESULT_CHARS] = [165, 3, 40, 24_000];
const NEEDLE = "needle in the last task";

/** `gaia view` and the offline report on a run of real size. */
export const viewer: Row = async ({ folder }) => {
  const dir = join(folder, "large-run");
  const gaia = (...args: (string | number)[]): Command => ({
    program: process.execPath,
    args: [packagePath("bin/gaia.js"), ...args],
    cwd: folder,
  });
  const executablePath = which(readHost(process.env), "chromium", "chromium-browser", "google-chrome");
  const browser = await chromium.launch({ executablePath });
  let [times, megabytes]: [Record<string, number>, number] = [{}, 0];
  try {
    // The browser's own start ends while the run is written.
    const tab = await openTab(browser);
    await writeLargeRun(dir);
    times = await browse(tab, gaia("view", dir, "--port", 0));
    megabytes = await tab.peakMegabytes();
  } finally {
    await browser.close();
  }
  const report = await measure(gaia("report", dir));
  const reportSize = statSync(join(dir, "report.html")).size / 1e6;
  const steps = Object.entries(times).map(([name, seconds]) => `${name} ${seconds.toFixed(2)} s`);
  const first = times["first screen"] ?? Infinity;
  const search = times["searching every trace"] ?? Infinity;
  return [
    finding(
      `Viewer, ${TASKS * REPEATS} attempts`,
      steps.join(", "),
      "first screen under 0.5 s, search under 1 s",
      first < 0.5 && search < 1,
    ),
    finding("Its tab's peak RSS", `${megabytes.toFixed(0)} MB`, "under 300 MB", megabytes < 300),
    finding("Its offline report", `${reportSize.toFixed(0)} MB in ${report.seconds.toFixed(1)} s`, "", true),
  ];
};

function finding(measure: string, ours: string, target: string, holds: boolean): Finding {
  return { measure, ours, beside: "", target, result: "", holds };
}

/** Opens the run on a fresh server, steps through 30 tasks, and searches. */
async function browse(tab: Tab, view: Command): Promise<Record<string, number>> {
  const times: Record<string, number> = {};
  const timed = async (name: string, work: () => Promise<unknown>): Promise<void> => {
    const started = performance.now();
    await work();
    times[name] = (performance.now() - started) / 1000;
  };
  const shows = (selector: string, pattern: RegExp): Promise<void> =>
    tab.until(`${pattern}.test(document.querySelector("${selector}")?.textContent ?? "")`);
  const painted = (): Promise<unknown> => tab.run("new Promise((end) => requestAnimationFrame(() => setTimeout(end)))");
  const server = start(view);
  try {
    const signal = AbortSignal.timeout(30_000);
    await timed("starting the server", () => once(server.child.stdout ?? server.child, "data", { signal }));
    await timed("first screen", async () => {
      await tab.run(`location.href = "${/http:\S+/.exec(server.stdout)?.[0]}"`);
      // The markup comes before the script, so this also waits for that to have run.
      await tab.until('location.protocol === "http:" && document.readyState === "complete"');
      await shows("#count", /tasks/).then(painted);
    });
    await timed("all causes after a further", () => shows(".cards", /Hints\. They never/));
    await timed("opening a task", async () => {
      await tab.run('document.querySelector(".open").click()');
      await shows(".turn", /./).then(painted);
    });
    for (let task = 1; task <= 30; task++) {
      await tab.run('document.querySelector("#next").click()');
      await shows("#viewer-title", new RegExp(`task-${task}$`)).then(painted);
    }
    await timed("searching every trace", async () => {
      await tab.run(`location.hash = "${new URLSearchParams({ search: NEEDLE })}"`);
      await shows("#count", /^1 of/);
    });
    return times;
  } finally {
    server.child.kill();
  }
}

async function writeLargeRun(dir: string): Promise<void> {
  const { environment, rows } = readRun(packagePath("test/fixtures/release-1/finished"));
  const [sample] = rows;
  if (!sample) throw new Error("The sample run has no rows.");
  const tasks = Array.from({ length: TASKS }, (_, at) => ({
    task_id: `task-${at}`,
    level: sample.level,
    question: proseOf(300),
    gold: `Harbour ${at}`,
    file_name: null,
    steps: proseOf(500),
  }));
  const writer = await createRun(
    dir,
    { ...environment, settings: { ...environment.settings, repeat: REPEATS } },
    tasks,
  );
  for (const [at, { task_id }] of tasks.entries()) {
    for (let repeat_index = 0; repeat_index < REPEATS; repeat_index++) {
      const trace = traceOf(at === TASKS - 1 ? NEEDLE : "");
      const is_correct = (at + repeat_index) % 2 === 0;
      writer.record({ ...sample, task_id, repeat_index, is_correct, usage: usageOf(trace), obstacles: [] }, trace);
    }
  }
  await writer.release();
}

/** As our agent emits it: with each request's messages beside the steps. */
function traceOf(ending: string): TraceEvent[] {
  const trace: TraceEvent[] = [];
  const emit = compactContexts((event) => trace.push(event));
  const messages: ChatMessage[] = [];
  const send = (...added: ChatMessage[]): void => {
    messages.push(...added);
    emit({ type: "context", messages });
  };
  const prompt = proseOf(400);
  emit({ type: "prompt", text: prompt, inlined: [] });
  send({ role: "system", content: proseOf(2_000) }, { role: "user", content: prompt });
  for (let step = 1; step <= STEPS; step++) {
    const [text, output, seconds] = [proseOf(200), proseOf(RESULT_CHARS) + ending, 2];
    const [id, request] = [`call-${step}`, { name: "read_page", arguments: JSON.stringify({ url: proseOf(40) }) }];
    const call = { id, ...request };
    const tokens = { prompt: 6000 * step, cached: 6000 * (step - 1), completion: 100, cost: 0.01 };
    send({ role: "assistant", content: text, tool_calls: [{ id, type: "function", function: request }] });
    emit({ type: "model", step, seconds, text, calls: [call], tokens });
    emit({ type: "tool", step, seconds, call, output, failed: false });
    send({ role: "tool", tool_call_id: id, content: output });
  }
  return trace;
}

let seed = 1;
const nextRandom = (): number => {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed;
};
let prose = "";

/** Random words, with line breaks, quotes and characters outside Latin-1, as real pages have. */
function proseOf(chars: number): string {
  const gapAt = (at: number): string => (at % 15 ? " " : (["\n", ' "', " — "][at % 4] ?? ". "));
  prose ||= Array.from({ length: 1e6 }, (_, at) => (nextRandom() % 50_000).toString(36) + gapAt(at)).join("");
  const from = nextRandom() % (prose.length - chars);
  return prose.slice(from, from + chars);
}
