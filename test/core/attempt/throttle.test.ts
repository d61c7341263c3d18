import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Throttle } from "../../../src/core/attempt/throttle.js";
import { seeded } from "../../faults/support.js";

/** Each gives a function that says whether a request is taken now, with so many in flight. */
const limiters = {
  "a token bucket": (rate, burst = rate) => {
    let [tokens, at] = [burst, 0];
    return (now) => {
      [tokens, at] = [Math.min(burst, tokens + ((now - at) * rate) / 1000), now];
      return tokens >= 1 && tokens-- > 0;
    };
  },
  "a small bucket": (rate) => limiters["a token bucket"](rate, 2),
  "a fixed window": (rate) => {
    const taken = [];
    return (now) => {
      const second = Math.floor(now / 1000);
      taken[second] = (taken[second] ?? 0) + 1;
      return taken[second] <= rate;
    };
  },
  "a sliding window": (rate) => {
    const taken = [];
    return (now) => (taken.at(-rate) ?? -Infinity) <= now - 1000 && taken.push(now) > 0;
  },
};

/** 165 tasks of two calls, 64 at once, in simulated time. */
async function simulate(takes, latency, retryAfter = 1000) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const [throttle, context] = [new Throttle(), { wait: (_, until) => until() }];
  const totals = { left: 165, refused: 0, flying: 0 };
  async function call() {
    for (;;) {
      await throttle.turn(context);
      const sentAt = performance.now();
      if (takes(sentAt, totals.flying)) {
        totals.flying++;
        await pause(latency);
        totals.flying--;
        return throttle.accepted(sentAt);
      }
      totals.refused++;
      await pause(3);
      throttle.refused(sentAt);
      await pause(retryAfter);
    }
  }
  const work = async () => {
    while (totals.left-- > 0) await call().then(call);
    return performance.now() / 1000;
  };
  const ends = Promise.all(Array.from({ length: 64 }, work));
  await vi.runAllTimersAsync();
  return { seconds: Math.max(...(await ends)), refused: totals.refused };
}

describe("the pace of requests, in simulated time", () => {
  const cases = Object.keys(limiters).flatMap((kind) =>
    [5, 20].flatMap((rate) => [5, 1000].map((ms) => [kind, rate, ms])),
  );
  it.each(cases)("uses what %s of %i a second allows, at %i ms a reply", async (kind, rate, latency) => {
    const { seconds, refused } = await simulate(limiters[kind](rate), latency);
    expect(seconds).toBeLessThan((330 / rate + latency / 1000) * 1.15);
    expect(refused).toBeLessThan(330);
  });

  it("falls to what an endpoint takes at once", async () => {
    const { seconds, refused } = await simulate((_, flying) => flying < 8, 500);
    expect(seconds).toBeLessThan((330 / 16) * 1.15);
    expect(refused).toBeLessThan(330);
  });

  it("does not crawl under 429s that come at random", async () => {
    const coins = seeded(2000, 0, 1);
    expect((await simulate(() => coins.pop() === 0, 100)).seconds).toBeLessThan(60);
  });
});
