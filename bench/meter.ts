import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { connect } from "../src/core/a2a/client.js";
import { exchange } from "../src/core/a2a/exchange.js";
import { EXTENSION } from "../src/core/a2a/metadata.js";
import { listen } from "../src/core/net/listen.js";
import { packagePath } from "../src/core/process/package.js";
import { readHost } from "../src/core/settings/host.js";
import { start } from "./measure.js";
import { median } from "./median.js";
import { urlOf } from "./memory.js";
import { gaia } from "./ours.js";
import type { Finding, Row } from "./row.js";

const TASKS = 5;
const MAX_ADDED_MS = 5;
const workloads = [
  { resultBytes: 2000, stream: false },
  { resultBytes: 2000, stream: true },
  { resultBytes: 24_000, stream: false },
];
type Workload = (typeof workloads)[number];

const call = { index: 0, id: "call", type: "function", function: { name: "read", arguments: "{}" } };
const usage = { prompt_tokens: 100, completion_tokens: 50 };
const whole = JSON.stringify({ choices: [{ message: { tool_calls: [call] }, finish_reason: "tool_calls" }], usage });
const streamed = [...Array(50).fill({ content: "word " }), { tool_calls: [call] }]
  .map((delta) => `data: ${JSON.stringify({ choices: [{ delta }], usage })}\n\n`)
  .concat("data: [DONE]\n\n")
  .join("");

/** A wrapped command sends each request of a 40-step task twice: straight to an instant model, and through the meter. */
export const meter: Row = async ({ folder }) => {
  const model = await listen(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    const isStream = (await buffer(request)).subarray(0, 20).includes('"stream":true');
    response.setHeader("content-type", isStream ? "text/event-stream" : "application/json");
    response.end(isStream ? streamed : whole);
  });
  const flags = ["--port", 0, "--meter", "--base-url", `${model.url}/v1`, "--model", "scripted"];
  const command = [process.execPath, ...process.execArgv, packagePath("bench/meter-agent.ts"), `${model.url}/v1`];
  const wrap = start(gaia(folder, "wrap", ...flags, "--", ...command));
  try {
    const url = await urlOf(wrap);
    const findings: Finding[] = [];
    for (const workload of workloads) findings.push(await measureWorkload(url, workload));
    return findings;
  } finally {
    if (wrap.child.kill()) await once(wrap.child, "close");
    await model.close();
  }
};

async function measureWorkload(url: string, workload: Workload): Promise<Finding> {
  const { signal } = new AbortController();
  const connection = await connect(url, { host: readHost({}), signal });
  // As our evaluator asks.
  const asked = { text: JSON.stringify(workload), metadata: { [EXTENSION]: { brief: true } } };
  const pairs: [number, number][] = [];
  for (let task = 0; task < TASKS; task++) {
    const { text, statusText } = await exchange(connection, asked, { signal });
    if (!text) throw new Error(statusText);
    pairs.push(...JSON.parse(text));
  }
  const added = median(pairs.map(([direct, metered]) => metered - direct));
  const kind = workload.stream ? "streamed in 50 pieces" : "unstreamed";
  return {
    measure: `A call through the meter, ${kind}: median of ${pairs.length}, in 40-step tasks with ${workload.resultBytes / 1000} KB results`,
    ours: `${median(pairs.map(([, metered]) => metered)).toFixed(1)} ms`,
    beside: `direct: ${median(pairs.map(([direct]) => direct)).toFixed(1)} ms`,
    target: `adds under ${MAX_ADDED_MS} ms`,
    result: `adds ${added.toFixed(1)} ms`,
    holds: added < MAX_ADDED_MS,
  };
}
