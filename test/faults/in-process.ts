import { join } from "node:path";
import { onTestFinished } from "vitest";
import { sleep } from "../../src/core/process/waiting.js";
import { launch } from "../../src/launch/launch.js";
import { executor, purple } from "../support/agents.js";
import { dataset, indexIn } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { httpError, scriptedModel } from "../support/model.js";
import { soundReply, taskIn } from "./support.js";

export const badGateway = httpError(502, "<html>Bad gateway</html>", { "content-type": "text/html" });
export const fault = (status, message, headers) => httpError(status, { error: { message } }, headers);
/** A 500 that asks for no pause, which keeps a test of many tries quick. */
export const quickFault = fault(500, "Broken.", { "retry-after": "0" });

let isWarm = false;

/** Libraries load at first use. On a busy machine, that would take up a short time limit and pass for a slow endpoint. */
async function warmUp() {
  const { env } = await scriptedModel(soundReply);
  await (await executor({ ...env, GAIA_TOOLS: "python_calculator" })).ask("Question 0?");
  isWarm = true;
}

/**
 * Our executor on A2A, on an endpoint whose model is right whenever it can work. `trouble({task, step, count, body})`
 * may give a step of a scripted model to use instead. `task` is undefined for the executor's own checks.
 */
export async function troubledAgent(trouble, env = {}) {
  if (!isWarm) await warmUp();
  const model = await scriptedModel(async (body, response) => {
    const step = body.messages.filter(({ role }) => role === "tool").length;
    const instead = await trouble({ task: taskIn(body), step, count: model.bodies.length, body });
    if (instead === undefined) return soundReply(body);
    return typeof instead === "function" ? instead(body, response) : instead;
  });
  const { solver, profile } = await executor({ ...model.env, GAIA_TOOLS: "python_calculator", ...env });
  const asked = [];
  const counting = (question, options) => {
    asked.push(indexIn(question.text));
    return solver(question, options);
  };
  const serve = (port) => purple(counting, { profile: async () => profile, port });
  const service = await serve(0);
  const restart = async (seconds) => {
    await service.close();
    await sleep(seconds * 1000);
    await serve(Number(new URL(service.url).port));
  };
  return { ...service, model, asked, restart };
}

/** Launches `count` tasks at an agent. The evaluation comes with what was said, and a way to resume it. */
export async function launchAt({ url }, count, options = {}) {
  const [out, notices, stop] = [join(tempFolder(), "run"), [], new AbortController()];
  onTestFinished(() => stop.abort());
  const common = { env: {}, signal: stop.signal, onProgress: ({ text }) => notices.push(text) };
  const evaluation = await launch({ dataset: dataset(count), agent: url, out, ...common, ...options });
  return { ...evaluation, said: notices.join("\n"), resume: () => launch({ resume: out, ...common }) };
}

/** True for `seconds` from the first time that `starts` is. */
export function lasting(seconds) {
  let end;
  return (starts) => {
    if (starts) end ??= performance.now() + seconds * 1000;
    return performance.now() < end;
  };
}
