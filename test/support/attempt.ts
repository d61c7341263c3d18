import { onTestFinished } from "vitest";
import { openAttempt } from "../../src/core/attempt/context.js";

/** An attempt's context that keeps its `events` and its reports of `waits`. It is closed when the test ends. */
export function attemptContext(terms = {}) {
  const [events, waits] = [[], []];
  const context = openAttempt({ emit: (event) => events.push(event), onWait: (wait) => waits.push(wait), ...terms });
  onTestFinished(() => context.close());
  return { ...context, events, waits };
}

/** The same with pauses of at most 2 ms, for tests of many tries. */
export function impatient(context) {
  return {
    ...context,
    wait(cause, until) {
      return context.wait.call(this, cause, typeof until === "number" ? Math.min(until, 0.002) : until);
    },
  };
}
