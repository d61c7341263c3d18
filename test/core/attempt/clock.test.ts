import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { alongside, MAX_PACED_SECONDS } from "../../../src/core/attempt/context.js";
import { attemptContext } from "../../support/attempt.js";

const work = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
const waiting = (context, seconds, kind = "rate_limit") => context.wait({ kind, reason: "Busy." }, () => work(seconds));

beforeAll(
  () => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "performance", "Date"] }),
);
afterAll(() => void vi.useRealTimers());

async function after(seconds, running) {
  const outcome = running.catch((error) => error);
  await vi.advanceTimersByTimeAsync(seconds * 1000);
  return outcome;
}

it("counts work and no waiting, and one call's waiting gives another no time", async () => {
  const context = attemptContext({ timeout: 100, maxWait: 60 });
  const steps = async () => {
    await waiting(context, 5);
    await Promise.all([alongside(context, (own) => waiting(own, 12)), alongside(context, () => work(3))]);
    await work(3);
  };
  await after(20, steps());
  expect([context.clock.seconds, context.clock.waited]).toEqual([expect.closeTo(6), expect.closeTo(14)]);
});

it("ends an attempt whose one call works past the limit while another waits", async () => {
  const context = attemptContext({ timeout: 4, maxWait: 60 });
  alongside(context, (own) => waiting(own, 50)).catch(() => {});
  await after(
    5,
    alongside(context, () => work(5)),
  );
  expect(context.signal.reason).toMatchObject({ kind: "timeout" });
});

it("counts waiting under an evaluator that does", async () => {
  const context = attemptContext({ timeout: 4 });
  expect(await after(5, waiting(context, 5))).toMatchObject({ kind: "timeout" });
});

it("gives back the time for which the agent's process stalled, but only once if this one stalled too", async () => {
  const { clock } = attemptContext({ timeout: 100, maxWait: 60 });
  await after(10, work(10));
  clock.follow({ seconds: 0, stalled: 4, cause: null });
  expect(clock.seconds).toBeCloseTo(6);

  // A jump of both clocks, in which no timer fires.
  const [now, wall] = [performance.now, Date.now()];
  vi.spyOn(performance, "now").mockImplementation(() => now.call(performance) + 5000);
  vi.setSystemTime(wall + 5000);
  expect(Math.abs(clock.seconds - 6)).toBeLessThan(0.5);
  clock.follow({ seconds: 0, stalled: 9, cause: null });
  expect(Math.abs(clock.seconds - 6)).toBeLessThan(0.5);
});

it("bounds an outage, and all of an attempt's waiting", async () => {
  const down = attemptContext({ timeout: 4, maxWait: 10 });
  expect(await after(11, waiting(down, 60, "outage"))).toMatchObject({ kind: "outage" });
  const paced = attemptContext({ timeout: 4, maxWait: 10 });
  await after(MAX_PACED_SECONDS + 11, waiting(paced, MAX_PACED_SECONDS + 11));
  expect(await after(1, waiting(paced, 1))).toMatchObject({ kind: "spoiled" });
});
