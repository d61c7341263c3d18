import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { usageSchema } from "../../src/core/contract/usage.js";
import { cellName, writeSweep } from "../../src/green/store/sweep.js";
import { writeReport } from "../../src/viewer/index.js";
import { serveViewer } from "../../src/viewer/server/server.js";
import { failure, row, step, storeRun, task } from "../green/store/fixtures.js";
import { tempFolder } from "../support/files.js";

export const markup = '</script><!--<script><img src=x onerror="window.broken=1">"\'&amp;';

export function sampleRun(options) {
  const tasks = [
    task("first", { question: `Gated ${markup}`, steps: "Gated steps" }),
    task("second", { level: 2, file_name: "Gated.xlsx" }),
    task(`third${markup}`),
  ];
  const rows = [
    row("first", false, { predicted_answer: `Gated ${markup}`, elapsed_time: 100 }),
    row("second", true, { level: 2, elapsed_time: 9 }),
    failure(`third${markup}`, "error", { error: `Gated ${markup}` }),
  ];
  const traces = {
    first: [
      { type: "thread", member: "planner", thread: "plan", action: "message", text: "Gated ask", mentions: ["web"] },
      ...step(1, "web_search", { query: markup }, `Gated Oslo ${markup}`, { member: "web" }),
      ...step(2, "Gated", {}, "No such tool.", { member: "web", failed: true }),
    ],
    second: step(1, "read_file", {}, `${"Gated filler. ".repeat(3000)} Ünusual ${"w".repeat(300)}`),
  };
  return storeRun(rows, { tasks, traces, label: `Label ${markup}`, ...options });
}

export function reportOf(runs, options) {
  const path = join(tempFolder(), "report.html");
  writeReport(path, runs, options);
  return path;
}

/** What a page shows before any script runs. */
export const shownIn = (html) => /<body>(.*?)<script/s.exec(html)[1];

/** `get(path, headers)` can send any Host header, which `fetch` cannot. */
export async function viewerOf(dir, options) {
  const { url, close } = await serveViewer(dir, options);
  onTestFinished(close);
  const get = (path, headers) =>
    new Promise((resolve, reject) => {
      const answered = async (reply) => resolve({ status: reply.statusCode, body: await text(reply) });
      request(url + path, { headers }, answered)
        .on("error", reject)
        .end();
    });
  return { url, get };
}

/** Two models by two prompts on two tasks. A stopped one lacks its last attempt. */
export async function storeSweep({ isStopped = false, dir = join(tempFolder(), "grid") } = {}) {
  const factors = [
    { flag: "model", values: ["a-rather-long-vendor/large-model", "a-rather-long-vendor/small-model"] },
    { flag: "system-prompt", values: ["p1.txt", "p2.txt"] },
  ];
  const cells = [0, 1, 2, 3].map((at) => ({ folder: `cell${at}`, levels: [at >> 1, at & 1] }));
  for (const [at, { folder, levels }] of cells.entries()) {
    const usage = usageSchema.parse({ cost: 0.01 });
    const rows = [row("a", true, { usage }), row("b", at > 1, { usage })].slice(0, isStopped && at === 3 ? 1 : 2);
    await storeRun(rows, {
      dir: join(dir, folder),
      label: `trial: ${cellName(factors, levels)}`,
      tasks: [task("a"), task("b")],
    });
  }
  writeSweep(dir, { format_version: 1, max_cost: null, factors, cells });
  return dir;
}
