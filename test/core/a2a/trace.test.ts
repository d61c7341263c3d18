import { once } from "node:events";
import { request as forward } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { connect } from "../../../src/core/a2a/client.js";
import { EXTENSION } from "../../../src/core/a2a/metadata.js";
import { remoteSolver } from "../../../src/core/a2a/remote-solver.js";
import { relayedTask, tracePageId } from "../../../src/core/a2a/trace-relay.js";
import { listen } from "../../../src/core/net/listen.js";
import { sleep } from "../../../src/core/process/waiting.js";
import { serveSolver } from "../../../src/index.js";
import { post, purple, streamed, userMessage } from "../../support/agents.js";
import { attemptContext } from "../../support/attempt.js";
import { until } from "../../support/cli.js";
import { hostOf } from "../../support/settings.js";

const call = { id: "1", name: "read_page", arguments: "{}" };
const result = (step, chars) => ({
  type: "tool",
  at: 1,
  step,
  seconds: 0,
  call,
  output: "é".repeat(chars),
  failed: false,
});
const sizes = (events) => events.map(({ step, output, text }) => text ?? `${step}: ${output.length}`);

/** Passes requests on, but for those that `refuses`. `cut` drops the open connections, and `stall` holds back their replies. */
async function proxyTo(target, refuses = () => false) {
  const replies = [];
  const server = await listen(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    if (refuses(String(body))) return response.writeHead(404).end();
    const { method, headers } = request;
    const pass = (reply) => replies.push(reply) && reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    forward(target + request.url, { method, headers }, pass)
      .on("error", () => response.destroy())
      .end(body);
  });
  onTestFinished(server.close);
  const stall = () => replies.map((reply) => reply.unpipe().resume());
  return { url: server.url, cut: () => server.server.closeAllConnections(), stall };
}

async function ask(url, events, { signal } = new AbortController()) {
  const solver = remoteSolver(await connect(url, { host: hostOf({}), signal }));
  return solver(
    { text: "A question?", files: [], limits: {} },
    attemptContext({ signal, emit: (event) => events.push(event) }),
  );
}

it("a trace arrives whole and in order after its stream is cut, and while the task still runs", async () => {
  const sent = Array.from({ length: 200 }, (_, step) => result(step, 24_000));
  const events = [];
  const agent = await purple(async (_, { emit }) => {
    emit(sent[0]);
    await until(() => events.length === 1);
    proxy.cut();
    sent.slice(1, 100).forEach(emit);
    await until(() => events.length === 100);
    sent.slice(100).forEach(emit);
    return "42";
  });
  const proxy = await proxyTo(agent.url);
  expect((await ask(proxy.url, events)).reply).toBe("42");
  expect(sizes(events)).toEqual(sizes(sent));
});

it("a task that is cancelled gives the events that were still on their way", async () => {
  const [sent, events, stop] = [[result(1, 10), result(2, 10), result(3, 10)], [], new AbortController()];
  const agent = await purple(async (_, { emit }) => {
    emit(sent[0]);
    await until(() => events.length === 1);
    const stream = proxy.stall().at(-1);
    emit(sent[1]);
    await once(stream, "data");
    emit(sent[2]);
    stop.abort(new Error("Ctrl-C"));
    return new Promise(() => {});
  });
  const proxy = await proxyTo(agent.url);
  await expect(ask(proxy.url, events, stop)).rejects.toThrow("Ctrl-C");
  expect(sizes(events)).toEqual(sizes(sent));
});

it("an event that is too large for a stream arrives whole", async () => {
  const sent = [result(1, 10), result(2, 5_000_000), result(3, 10)];
  const agent = await purple((_, { emit }) => {
    sent.forEach(emit);
    return "42";
  });
  const events = [];
  await ask(agent.url, events);
  expect(sizes(events)).toEqual(sizes(sent));
});

it("an agent keeps a trace for fetching until its caller's next question says that it arrived", async () => {
  const agent = await purple((_, { emit }) => {
    emit(result(1, 100_000));
    return "42";
  });
  const { signal } = new AbortController();
  const keys = [];
  const proxy = await proxyTo(
    agent.url,
    (body) => void keys.push(...(/"has_traces":\["(.+?)"/.exec(body)?.slice(1) ?? [])),
  );
  const solver = remoteSolver(await connect(proxy.url, { host: hostOf({}), signal }));
  const events = [];
  const options = () => attemptContext({ signal, emit: (event) => events.push(event) });
  const asked = userMessage("A question?");
  const last = (await streamed(agent.url, asked)).at(-1).metadata[EXTENSION];
  await solver({ text: "A question?", files: [], limits: {} }, options());
  await solver({ text: "Another?", files: [], limits: {} }, options());

  expect(sizes(events)).toEqual(["1: 100000", "1: 100000"]);
  expect(last).toMatchObject({ trace: [], total: 1 });
  expect(relayedTask(tracePageId(last.key, 0))[EXTENSION].trace).toHaveLength(1);
  expect(keys.map((key) => relayedTask(tracePageId(key, 0)))).toEqual([undefined]);
});

const brief = () => userMessage("A question?", { metadata: { [EXTENSION]: { brief: true } } });

it("a caller that asks for it gets a quick answer as one Message, and a slow one as a Task", async () => {
  let seconds = 0;
  const agent = await purple(async (_, { emit, signal }) => {
    emit(result(1, 10));
    if (seconds) await sleep(seconds * 1000, signal);
    return "42";
  });
  const metadata = { [EXTENSION]: { trace: [result(1, 10)], total: 1 } };
  expect(await streamed(agent.url, brief())).toMatchObject([{ kind: "message", parts: [{ text: "42" }], metadata }]);
  expect((await streamed(agent.url, userMessage("A question?")))[0].kind).toBe("task");
  seconds = 0.1;
  expect(await streamed(agent.url, brief())).toMatchObject([
    { kind: "task" },
    { metadata },
    { artifact: { parts: [{ text: "42" }] } },
    { status: { state: "completed" } },
  ]);
});

it("a short trace comes with the answer, and needs no fetching", async () => {
  const agent = await purple((_, { emit }) => {
    emit(result(1, 10));
    return "42";
  });
  const events = [];
  await ask((await proxyTo(agent.url, (body) => body.includes('"trace/'))).url, events);
  expect(events).toEqual([result(1, 10)]);
});

it("a task that is cancelled before its first update still gives its events, and is stopped", async () => {
  const [events, stop, signals] = [[], new AbortController(), []];
  const agent = await purple((_, { emit, signal }) => {
    signals.push(signal);
    emit(result(1, 10));
    stop.abort(new Error("Ctrl-C"));
    return new Promise(() => {});
  });
  await expect(ask(agent.url, events, stop)).rejects.toThrow("Ctrl-C");
  expect([events, signals[0].reason.message]).toEqual([[result(1, 10)], "The task was cancelled."]);
});

it("work stops when its caller goes before it has the task's id", async () => {
  const [stop, signals] = [new AbortController(), []];
  const agent = await purple((_, { signal }) => {
    signals.push(signal);
    stop.abort();
    return new Promise(() => {});
  });
  await post(agent.url, "message/stream", { message: brief() }, { signal: stop.signal }).catch(() => {});
  await until(() => signals[0]?.aborted);
  expect(signals[0].reason.message).toBe("The caller disconnected.");
});

it("a user's solver may change an event after it has emitted it", async () => {
  const agent = await serveSolver((_, { emit }) => {
    const event = result(1, 10);
    emit(event);
    emit(Object.assign(event, result(2, 20)));
    return "42";
  });
  onTestFinished(agent.close);
  const events = [];
  await ask(agent.url, events);
  expect(sizes(events)).toEqual(["1: 10", "2: 20"]);
});

it("the answer counts, and the trace says what is missing, when the rest cannot be fetched", async () => {
  const agent = await purple((_, { emit }) => {
    emit(result(1, 2_000_000));
    return "42";
  });
  const events = [];
  expect((await ask((await proxyTo(agent.url, (body) => body.includes('"trace/'))).url, events)).reply).toBe("42");
  expect(events).toMatchObject([{ kind: "cut", text: expect.stringContaining("could not be fetched") }]);
});
