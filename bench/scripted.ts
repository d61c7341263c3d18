import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../dist/core/net/listen.js";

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
    const body = (await json(request)) as Request;
    const refusal = load.gate?.();
    if (refusal) return void response.writeHead(refusal.status, refusal.headers).end();
    const reply = completion(nextMessage(body, load.calls));
    if (load.secondsPerCall > 0) await sleep(load.secondsPerCall * 1000);
    // Our executor's check of an endpoint that has failed offers no tools.
    if (body.tools || !load.gate) served++;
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

function writeTasks(folder: string, { tasks, calls }: Workload): string {
  const dataset = mkdtempSync(join(folder, "tasks-"));
  const rows = Array.from({ length: tasks }, (_, index) => {
    let gold = index + 1000;
    for (let call = 1; call < calls; call++) gold = gold * 7 + 3;
    return {
      task_id: `${String(index).padStart(8, "a")}-0000-4000-8000-000000000000`,
      Question: `Start from ${index + 1000}. Multiply by 7 and add 3, and do so ${calls - 1} times. What is the result?`,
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
  const value = /\d+/.exec(JSON.stringify((results.at(-1) ?? messages[asked])?.content))?.[0];
  if (results.length === calls - 1) return { content: `<answer>${value}</answer>` };
  const call = { name: "python_calculator", arguments: JSON.stringify({ expression: `${value} * 7 + 3` }) };
  return { content: null, tool_calls: [{ id: `call_${results.length}`, type: "function", function: call }] };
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
