import { expect, it, vi } from "vitest";
import { withTimeout } from "../../../../src/purple/tools/browser/chromium.js";

it("gives up on a browser call that never ends, and closes its page", async ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const giveUp = vi.fn();
  const call = withTimeout(new AbortController().signal, () => new Promise(() => {}), giveUp);
  const refused = expect(call).rejects.toThrow("stopped responding");
  await vi.runAllTimersAsync();
  await refused;
  expect(giveUp).toHaveBeenCalledOnce();
});
