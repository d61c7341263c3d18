import { describe, expect, it, onTestFinished } from "vitest";
import { sleep } from "../../src/core/process/waiting.js";
import { green, post, purple, rpc, userMessage } from "../support/agents.js";
import { until } from "../support/cli.js";
import { dataset, rightAnswer } from "../support/dataset.js";
import { cuttingProxy } from "./proxy.js";
import { assess } from "./support.js";

describe("behind a proxy that cuts silent connections", () => {
  const beating = { GAIA_HEARTBEAT: "0.05" };

  async function proxied(service, seconds) {
    const proxy = await cuttingProxy(service.url, seconds);
    onTestFinished(proxy.close);
    return proxy;
  }

  /** A purple that says nothing until `release` is called. */
  async function silentPurple(env) {
    const state = { started: 0, aborted: false };
    const released = new Promise((resolve) => Object.assign(state, { release: resolve }));
    const solve = async ({ text }, { signal }) => {
      state.started++;
      await released;
      state.aborted = signal.aborted;
      return rightAnswer(text);
    };
    return Object.assign(state, await purple(solve, { env }));
  }

  it("keeps both connections open with heartbeats that carry no message", async () => {
    const agent = await silentPurple(beating);
    const [toPurple, toGreen] = [await proxied(agent, 2), await proxied(await green(dataset(1), beating), 2)];
    const assessed = assess(toGreen.url, toPurple.url);
    await until(() => agent.started);
    await sleep(4500).then(agent.release);
    const { status, results, events } = await assessed;
    expect([status, results[0].score, agent.started]).toEqual(["completed", 1, 1]);
    expect([toPurple.cuts, toGreen.cuts]).toEqual([0, 0]);
    expect(events.filter((event) => event.status?.message).length).toBeLessThanOrEqual(2);
  });

  it("goes on by polling when the stream of an agent without heartbeats is cut, and asks only once", async () => {
    const agent = await silentPurple({ GAIA_HEARTBEAT: "3600" });
    const toPurple = await proxied(agent, 2);
    const assessed = assess((await green(dataset(1))).url, toPurple.url);
    await until(() => toPurple.cuts > 0);
    // Past the time after which a task that nobody asks about is dropped.
    await sleep(3500).then(agent.release);
    expect([(await assessed).results[0].score, agent.started, agent.aborted]).toEqual([1, 1, false]);
  });

  it("keeps a polled task when its first stream closes only later", async () => {
    const agent = await silentPurple({});
    const stream = new AbortController();
    const response = await post(
      agent.url,
      "message/stream",
      { message: userMessage("Question 0?") },
      { signal: stream.signal },
    );
    const first = new TextDecoder().decode((await response.body.getReader().read()).value);
    const { id } = JSON.parse(/data: (.*)/.exec(first)[1]).result;
    await rpc(agent.url, "tasks/get", { id });
    stream.abort();
    await sleep(3500).then(agent.release);
    await until(async () => (await rpc(agent.url, "tasks/get", { id })).status.state !== "working");
    expect((await rpc(agent.url, "tasks/get", { id })).status.state).toBe("completed");
  });
});
