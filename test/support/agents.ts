import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createLog } from "../../src/core/log.js";
import { serveGreen } from "../../src/green/evaluator/service.js";
import { createExecutor } from "../../src/purple/service/executor.js";
import { readExecutorConfig } from "../../src/purple/service/executor-config.js";
import { servePurple } from "../../src/purple/service/service.js";
import { attemptContext } from "./attempt.js";
import { tempFolder } from "./files.js";
import { greenOf, purpleOf } from "./settings.js";

const nowhere = { write() {} };

function closedAfter(service) {
  onTestFinished(() => service.close());
  return service;
}

/** Our executor, in this process. `ask(text, fields)` gives the attempt with its `events`. */
export async function executor(settings, config = {}) {
  const env = {
    GAIA_TOOLS: ["python_calculator", "read_file", ...(config.tools ?? []).map(({ name }) => name)].join(),
    ...settings,
  };
  const executorConfig = await readExecutorConfig(purpleOf({ ...env, GAIA_TOOLS: undefined }), {
    strategies: config.strategies,
  });
  const made = closedAfter(await createExecutor({ ...executorConfig, settings: purpleOf(env), config }));
  const ask = async (text = "A question?", { signal, terms, ...fields } = {}) => {
    const context = attemptContext({ signal, ...terms });
    return { ...(await made.solver({ text, files: [], limits: {}, ...fields }, context)), events: context.events };
  };
  return { ...made, ask };
}

/** A purple service around a function from `(question, options)` to a reply or an attempt. */
export async function purple(solve, { env = {}, ...options } = {}) {
  const solver = async (question, solveOptions) => {
    const given = await solve(question, solveOptions);
    return typeof given === "string" ? { reply: given, endedBy: null, usage: null } : given;
  };
  const settings = purpleOf(env);
  return closedAfter(await servePurple(solver, { settings, log: createLog("purple", settings, nowhere), ...options }));
}

/** A served green on a dataset. */
export async function green(dataset, env = {}) {
  const runsDir = tempFolder();
  const settings = greenOf(env);
  const options = { settings, mainModel: () => purpleOf(env), dataset, runsDir, logSink: nowhere };
  return {
    ...closedAfter(await serveGreen({ ...options, log: createLog("green", settings, nowhere) })),
    runsDir,
  };
}

/** A user's message as A2A 0.3 spells it. */
export function userMessage(text, fields = {}) {
  const parts = typeof text === "string" ? [{ kind: "text", text }] : text;
  return { kind: "message", role: "user", messageId: randomUUID(), parts, ...fields };
}

export function post(url, method, params, init = {}) {
  const headers = { "content-type": "application/json", ...init.headers };
  return fetch(url, {
    method: "POST",
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    ...init,
    headers,
  });
}

/** A JSON-RPC call by hand. It gives the result, or throws the error. */
export async function rpc(url, method, params, init) {
  const { result, error } = await (await post(url, method, params, init)).json();
  if (error) throw new Error(error.message);
  return result;
}

/** Every event of an A2A 0.3 stream. */
export async function streamed(url, message) {
  const text = await (await post(url, "message/stream", { message })).text();
  return text.split("\n").flatMap((line) => (line.startsWith("data:") ? [JSON.parse(line.slice(5)).result] : []));
}

export function rowsIn(dir) {
  return readFileSync(join(dir, "matrix.jsonl"), "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
