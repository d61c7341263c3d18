import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../src/core/net/listen.js";

/** Gives the HTTP error that a request gets, if it gets one. */
export type Gate = () => { status: number; headers?: Record<string, string> } | undefined;

/** Invented tasks, and the scripted model that solves them. */
export interface Workload {
  tasks: number;
  /** Model calls a task. Each but the last calls the calculator. */
  calls: number;
  concurrency: number;
  secondsPerCall: number;
  gate?: Gate;
  /** In place of the calculator, each call reads a record of 24,000 characters that holds the key to the next. */
  records?: boolean;
}

export interface Setting extends Workload {
  /** Holds `metadata.jsonl`, and is each side's working folder. */
  dataset: string;
  baseUrl: string;
}

interface Request {
  tools?: unknown[];
  messages: { role: string; content: unknown }[];
}

/** Runs one side on the workload, and checks that it called the model as often as the script needs. */
export async function onScript<T>(folder: string, load: Workload, side: (setting: Setting) => Promise<T>): Promise<T> {
  let served = 0;
  const server = await listen(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    // From the request's arrival, so that this server's own work is within the second.
    const thought = load.secondsPerCall > 0 && sleep(load.secondsPerCall * 1000);
    const body = load.records ? undefined : ((await json(request)) as Request);
    const message = body ? nextMessage(body, load.calls) : await nextRecordMessage(request, load.calls);
    const refusal = load.gate?.();
    if (refusal) return void response.writeHead(refusal.status, refusal.headers).end();
    const reply = completion(message);
    await thought;
    // Our executor's check of an endpoint that has failed offers no tools.
    if (body?.tools || !load.gate) served++;
    response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  });
  try {
    const result = await side({ ...load, dataset: writeTasks(folder, load), baseUrl: `${server.url}/v1` });
    const needed = load.tasks * load.calls;
    if (served !== needed) throw new Error(`The model was called ${served} times, not ${needed}.`);
    return result;
  } finally {
    await server.close();
  }
}

function writeTasks(folder: string, { tasks, calls, records }: Workload): string {
  const dataset = mkdtempSync(join(folder, "tasks-"));
  const rows = Array.from({ length: tasks }, (_, index) => {
    let gold = index + 1000;
    for (let call = 1; call < calls; call++) gold = records ? (gold * 7 + 3) % 1_000_003 : gold * 7 + 3;
    return {
      task_id: `${String(index).padStart(8, "a")}-0000-4000-8000-000000000000`,
      Question: records
        ? `Suppose that step 0 gives key ${index + 1000}. Follow ${calls - 1} records. What is the last key?`
        : `Start from ${index + 1000}. Multiply by 7 and add 3, and do so ${calls - 1} times. What is the result?`,
      Level: 1,
      "Final answer": String(gold),
      file_name: "",
    };
  });
  writeFileSync(join(dataset, "metadata.jsonl"), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  return dataset;
}

/** The script only passes on what the calculator gave, so a right answer shows that the tool really ran. */
function nextMessage({ messages }: Request, calls: number): object {
  const asked = messages.findLastIndex(({ role }) => role === "user");
  const results = messages.slice(asked).filter(({ role }) => role === "tool");
  // Our executor puts the date before the question.
  const number = results.length > 0 ? /\d+/ : /(?<=Start from )\d+/;
  const value = number.exec(JSON.stringify((results.at(-1) ?? messages[asked])?.content))?.[0];
  if (results.length === calls - 1) return { content: `<answer>${value}</answer>` };
  const call = { name: "python_calculator", arguments: JSON.stringify({ expression: `${value} * 7 + 3` }) };
  return { content: null, tool_calls: [{ id: `call_${results.length}`, type: "function", function: call }] };
}

const RECORD_CHARS = 24_000;

/** Parsing each whole history would cost the server more than either side, so it reads only the end and the size. */
async function nextRecordMessage(request: IncomingMessage, calls: number): Promise<object> {
  const chunks: Buffer[] = [];
  await once(
    request.on("data", (chunk: Buffer) => chunks.push(chunk)),
    "end",
  );
  const end = Buffer.concat(chunks.slice(-3));
  const at = end.lastIndexOf(" gives key ");
  const [, step = 0, key] =
    /step (\d+) gives key (\d+)/.exec(end.toString("latin1", at - 10, at + 20))?.map(Number) ?? [];
  const size = chunks.reduce((sum, { length }) => sum + length, 0);
  if (size < step * RECORD_CHARS) return { content: "<answer>The history was cut.</answer>" };
  if (step === calls - 1) return { content: `<answer>${key}</answer>` };
  const call = { name: "read_record", arguments: JSON.stringify({ key, step: step + 1 }) };
  return { content: null, tool_calls: [{ id: `call_${step}`, type: "function", function: call }] };
}

function completion(message: object): object {
  const finish_reason = "tool_calls" in message ? "tool_calls" : "stop";
  return {
    id: "scripted",
    object: "chat.completion",
    created: 0,
    model: "scripted",
    choices: [{ index: 0, finish_reason, message: { role: "assistant", ...message } }],
    usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 },
  };
}

export function expectAllRight(side: string, right: unknown, tasks: number): void {
  if (right !== tasks) throw new Error(`${side} got ${right} of ${tasks} scripted tasks right.`);
}
