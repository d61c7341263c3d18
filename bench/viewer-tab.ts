import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser } from "playwright-core";

export interface Tab {
  /** Runs a script in the page, and waits for it if it gives a promise. */
  run(script: string): Promise<unknown>;
  /** Waits until the script gives true. */
  until(script: string): Promise<void>;
  /** RSS, which counts the pages of Chromium's own code too. */
  peakMegabytes(): Promise<number>;
}

const POLL_MS = 20;
const TIMEOUT_MS = 120_000;

/**
 * A tab that Playwright does not drive. In its own pages it records every response and runs its selector engine,
 * and both would count as the viewer's memory.
 */
export async function openTab(browser: Browser): Promise<Tab> {
  const session = await browser.newBrowserCDPSession();
  const window = { url: "about:blank", newWindow: true, width: 1280, height: 800 };
  const { targetId } = await session.send("Target.createTarget", window);
  const { sessionId } = await session.send("Target.attachToTarget", { targetId, flatten: false });
  const waiting = new Map<number, (value: unknown) => void>();
  session.on("Target.receivedMessageFromTarget", ({ message }) => {
    const { id, result } = JSON.parse(message);
    waiting.get(id)?.(result?.result?.value);
  });

  function run(expression: string): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const id = waiting.size + 1;
      waiting.set(id, resolve);
      const message = JSON.stringify({ id, method: "Runtime.evaluate", params: { expression, awaitPromise: true } });
      session.send("Target.sendMessageToTarget", { sessionId, message }).catch(reject);
    });
  }

  return {
    run,
    async until(script): Promise<void> {
      const deadline = performance.now() + TIMEOUT_MS;
      while ((await run(script)) !== true) {
        if (performance.now() > deadline) throw new Error(`The page never showed this: ${script}`);
        await sleep(POLL_MS);
      }
    },
    async peakMegabytes(): Promise<number> {
      const { processInfo } = await session.send("SystemInfo.getProcessInfo");
      const peakOf = ({ id }: { id: number }): number =>
        Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))?.[1]) / 1024;
      return Math.max(...processInfo.filter(({ type }) => type === "renderer").map(peakOf));
    },
  };
}
