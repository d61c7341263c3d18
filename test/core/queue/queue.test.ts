import { once } from "node:events";
import { Queue } from "bullmq";
import { describe, expect, it, onTestFinished } from "vitest";
import { DeadlineError, FatalError, GaiaError } from "../../../src/core/contract/errors.js";
import { createLog } from "../../../src/core/process/log.js";
import { Scope, sleep } from "../../../src/core/process/waiting.js";
import { connectRedis } from "../../../src/core/queue/redis.js";
import { QueueWorker } from "../../../src/core/queue/worker.js";
import { Clock, deliver } from "../../../src/green/evaluator/deliver.js";
import { Cleanup } from "../../../src/launch/cleanup.js";
import { queueParticipant } from "../../../src/launch/queue.js";
import { until } from "../../support/cli.js";
import { deadUrl, serve } from "../../support/http.js";
import { greenOf, purpleOf } from "../../support/settings.js";
import { gate, redisProgram, redisServer } from "./support.js";

const never = new Scope().signal;
const echo = ({ text }) => text;

function profileOf(name) {
  const model = { name, server: "other", build: null, window: 8192, slots: 1, vision: false };
  const agent = { strategy: "solo", tools: [], tools_off: {}, prompt_hash: "h", facts: {} };
  return { ...agent, model: { ...model, tool_calls: "native", sampling: {} } };
}

async function worker(url, solve, { model = "m", concurrency = 1, lease = 15 } = {}) {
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

async function launcher(url, { notices = [], plan } = {}) {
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
    const delivery = { timeout, signal, clock: new Clock(), emit: (event) => events.push(event) };
    return { ...(await deliver(participant.solver, { text, files, limits: {} }, delivery)), events };
  };
  const said = (pattern) => until(() => notices.find((text) => pattern.test(text)));
  return { ...participant, ask, said, close: () => cleanup.close() };
}

/** A solver that works until it is stopped. */
function endless() {
  const solve = async (_, { signal }) => {
    solve.started++;
    await once(signal, "abort");
    solve.stopped++;
    throw signal.reason;
  };
  return Object.assign(solve, { started: 0, stopped: 0 });
}

describe("without Redis", () => {
  it("says that it cannot be reached, without the password", async () => {
    const url = (await deadUrl()).replace("http://", "redis://:pass-1234@");
    await expect(launcher(url)).rejects.toThrow(/^Cannot reach Redis at redis:\/\/127.0.0.1:\d+ \(ECONNREFUSED\)/);
  });

  it("gives up on a server of another kind", async () => {
    const { url } = await serve(() => ({}));
    await expect(launcher(url.replace("http", "redis"))).rejects.toThrow(/^Cannot reach Redis/);
  });
});

describe.skipIf(!redisProgram)("the queue", () => {
  it("waits for a worker and says so, carries files byte for byte, and leaves no job behind", async () => {
    const { url, jobs } = await redisServer();
    const notices = [];
    const launching = launcher(url, { notices });
    await until(() => notices.some((text) => text.startsWith("No worker is on the queue")));
    await worker(url, ({ files }) => `${files[0].name} ${Buffer.from(files[0].bytes).toString("hex")}`);
    const { ask, record } = await launching;
    const files = [{ name: "é.bin", mediaType: "application/octet-stream", bytes: new Uint8Array([0, 255, 10]) }];
    const { reply, events } = await ask("Q?", { files });
    expect(reply).toBe("é.bin 00ff0a");
    expect(events[0].text).toMatch(/^Worker .* runs m \(other, solo\)/);
    expect(record).toMatchObject({ kind: "queue", url, profile: { model: { name: "m", slots: null } } });
    await until(async () => (await jobs()).length === 0);
  });

  it("holds few jobs at once, uses a late worker, and does not count the wait", async () => {
    const { url, jobs } = await redisServer();
    const { passed, open } = gate();
    await worker(url, ({ text }) => passed.then(() => text));
    const { ask } = await launcher(url);
    const first = ask("first");
    const rest = Promise.all(Array.from({ length: 20 }, (_, index) => ask(`${index}`, { timeout: 2 })));
    await until(async () => (await jobs()).length >= 2);
    await sleep(2500);
    expect(await jobs()).toHaveLength(2);
    await worker(url, echo, { concurrency: 4 });
    expect((await rest).map(({ reply }) => Number(reply))).toEqual([...Array(20).keys()]);
    open();
    expect((await first).reply).toBe("first");
  });

  it("opens no more tasks than there are slots under --max-cost", async () => {
    const { url } = await redisServer();
    await worker(url, echo, { concurrency: 3 });
    expect((await launcher(url)).capacity).toBe(256);
    expect((await launcher(url, { plan: { maxCost: 1 } })).capacity).toBe(3);
  });

  it("stops the work on a time-out, and when the launcher closes", async () => {
    const { url, jobs } = await redisServer();
    const solve = endless();
    await worker(url, solve);
    const { ask, close } = await launcher(url);
    await expect(ask("slow", { timeout: 0.2 })).rejects.toThrow(DeadlineError);
    await until(() => solve.stopped === 1);
    const asked = Promise.allSettled([ask("running"), ask("waiting")]);
    await until(() => solve.started === 2);
    await Promise.all([close(), asked]);
    await until(async () => solve.stopped === 2 && (await jobs()).length === 0);
    expect(solve.started).toBe(2);
  });

  it("takes back a stopped worker's task, and holds its clock until another starts", async () => {
    const { url } = await redisServer();
    const solve = endless();
    const leaver = await worker(url, solve);
    const { ask, said } = await launcher(url);
    const asked = ask("Q?", { timeout: 2 });
    await until(() => solve.started);
    await leaver.close();
    await said(/^No worker is on the queue/);
    await sleep(2200);
    await worker(url, echo);
    expect((await asked).reply).toBe("Q?");
  });

  it.each([
    ["a wrong key", new FatalError("The key is wrong."), 0],
    ["an endpoint that only fails", new GaiaError("The endpoint failed."), 2],
  ])("keeps a worker with %s from eating the queue", async (_, error, lost) => {
    const { url } = await redisServer();
    await worker(url, () => Promise.reject(error));
    const { ask, said } = await launcher(url);
    const asked = Promise.allSettled(Array.from({ length: 8 }, () => ask("Q?")));
    expect(await said(/^Worker .* left/)).toContain(error.message);
    await worker(url, echo);
    expect((await asked).filter(({ status }) => status === "rejected")).toHaveLength(lost);
  });

  it("gives up on a task that kills three workers, and does not time it out meanwhile", async () => {
    const { url } = await redisServer();
    const doomed = async (lease) => {
      const made = await worker(url, () => made.cutOff() ?? "never heard", { lease });
    };
    await doomed(6);
    const { ask } = await launcher(url);
    const asked = ask("poison", { timeout: 5 }).catch((error) => error.message);
    await doomed(2);
    await doomed(2);
    expect(await asked).toBe("3 workers died while on this task.");
  });

  it("says when workers differ, and records only what they share", async () => {
    const { url } = await redisServer();
    await worker(url, echo, { model: "big" });
    const early = await launcher(url);
    await worker(url, echo, { model: "small" });
    expect(await early.said(/different models/)).toMatch(/runs big.*runs small/);
    expect((await launcher(url)).record.profile).toMatchObject({ model: null, facts: { workers: "mixed" } });
  });

  it("keeps two launchers' tasks apart", async () => {
    const { url } = await redisServer();
    await worker(url, echo);
    const [one, two] = await Promise.all([launcher(url), launcher(url)]);
    expect((await Promise.all([one.ask("1"), two.ask("2")])).map(({ reply }) => reply)).toEqual(["1", "2"]);
  });

  it("goes on after Redis restarts empty", async () => {
    const { url, start, stop, jobs } = await redisServer();
    const { passed, open } = gate();
    await worker(url, ({ text }) => passed.then(() => text));
    const { ask, said } = await launcher(url);
    const asked = Promise.all(["a", "b", "c"].map((text) => ask(text)));
    await until(async () => (await jobs()).length === 2);
    await stop();
    await said(/cannot be reached/);
    await start();
    open();
    expect((await asked).map(({ reply }) => reply)).toEqual(["a", "b", "c"]);
  });

  it("hands back a job of a newer format, and leaves", async () => {
    const { url, client } = await redisServer();
    const { leaving } = await worker(url, echo);
    await client.set("gaia:wanted:new", '["job"]');
    const queue = new Queue("tasks", { connection: client, prefix: "gaia" });
    await queue.add("question", { format: 2, launcher: "new" }, { jobId: "job" });
    await queue.close();
    const [[, [, news]]] = await until(
      async () => (await client.xlen("gaia:news:new")) && client.xrange("gaia:news:new", "-", "+"),
    );
    expect(JSON.parse(news)).toEqual({ type: "returned", message: expect.stringContaining("has format 2") });
    expect(leaving.aborted).toBe(true);
  });

  it("names a missing or wrong password, and takes the right one from GAIA_QUEUE", async () => {
    const { url, bare } = await redisServer({ password: "pass-1234" });
    await expect(launcher(bare)).rejects.toThrow(/needs a password/);
    await expect(launcher(url.replace("1234", "0000"))).rejects.toThrow(/refused the password/);
    await worker(url, echo);
    expect((await launcher(bare, { plan: { settings: greenOf({ GAIA_QUEUE: url }) } })).record.url).toBe(bare);
  });
});
