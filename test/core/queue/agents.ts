import { once } from "node:events";
import { onTestFinished } from "vitest";
import { withAttempt } from "../../../src/core/attempt/context.js";
import { kindOf, whatFollows } from "../../../src/core/contract/failure.js";
import { createLog } from "../../../src/core/log.js";
import { Cleanup } from "../../../src/core/process/cleanup.js";
import { Scope, sleep } from "../../../src/core/process/waiting.js";
import { connectRedis } from "../../../src/core/queue/redis.js";
import { QueueWorker } from "../../../src/core/queue/worker.js";
import { queueParticipant } from "../../../src/launch/queue.js";
import { until } from "../../support/cli.js";
import { greenOf, purpleOf } from "../../support/settings.js";

const never = new Scope().signal;
export const echo = ({ text }) => text;

function profileOf(name) {
  const model = { name, server: "other", build: null, window: 8192, slots: 1, vision: false };
  const agent = { strategy: "solo", tools: [], tools_off: {}, prompt_hash: "h", facts: {} };
  return { ...agent, model: { ...model, tool_calls: "native", sampling: {} } };
}

export async function worker(url, solve, { model = "m", concurrency = 1, lease = 15 } = {}) {
  const redis = await connectRedis(url, never, () => {});
  const solver = async (...given) => ({ reply: await solve(...given), endedBy: "answer", usage: null });
  const log = createLog("worker", purpleOf({ GAIA_LOG_LEVEL: "silent" }));
  const made = new QueueWorker(redis, {
    solver,
    profile: profileOf(model),
    concurrency,
    lease,
    log,
    redact: String,
  });
  // The command closes a worker that is leaving.
  const closed = once(made.leaving, "abort").then(() => sleep(0).then(() => made.close()));
  onTestFinished(async () => {
    await Promise.all([made.close(), closed]);
    redis.disconnect();
  });
  return Object.assign(made, { cutOff: () => redis.disconnect() });
}

export async function launcher(url, { notices = [], plan } = {}) {
  const cleanup = new Cleanup();
  onTestFinished(() => cleanup.close());
  const onProgress = ({ text }) => notices.push(text);
  const participant = await queueParticipant(url, {
    plan: { settings: greenOf({}), config: {}, ...plan },
    cleanup,
    signal: never,
    onProgress,
  });
  const ask = async (text, { timeout = 60, signal = never, files = [] } = {}) => {
    const events = [];
    const terms = { timeout, signal, maxCredit: 600, emit: (event) => events.push(event) };
    // As the evaluator does.
    for (let count = 1; ; count++) {
      try {
        const attempt = await withAttempt(terms, (context) => participant.solver({ text, files, limits: {} }, context));
        return { ...attempt, events };
      } catch (error) {
        if (whatFollows(kindOf(error), count) !== "retry") throw error;
        events.push({ type: "note", kind: "retry", text: error.message });
      }
    }
  };
  const said = (pattern) => until(() => notices.find((text) => pattern.test(text)));
  return { ...participant, ask, said, close: () => cleanup.close() };
}

/** A solver that works until it is stopped. */
export function endless() {
  const solve = async (_, { signal }) => {
    solve.started++;
    await once(signal, "abort");
    solve.stopped++;
    throw signal.reason;
  };
  return Object.assign(solve, { started: 0, stopped: 0 });
}
