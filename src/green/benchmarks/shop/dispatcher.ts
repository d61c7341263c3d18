import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "es-toolkit";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import { listen } from "../../../core/net/listen.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { cartText, reachedGoal, type ShopTask, startVisit } from "./cart.js";
import { shopApp, shopRoutes } from "./site.js";

interface DispatchOptions {
  project: string;
  host: string;
  port: number;
  /** Seconds. */
  timeout: number;
  logFolder: string;
  signal: AbortSignal;
  onReady(url: string): void;
}

interface ShopOutcome {
  format_version: 1;
  task_id: string;
  success: boolean;
  ended_by: "goal" | "timeout" | "interrupt";
  steps: number;
  elapsed_time: number;
  cart: string;
}

const pollMs = 200;
/** The shopper's last request leads to one more page, which should still load. */
const lingerMs = 1000;

/** Serves one task until its cart is right, the time is up or the signal aborts. */
export async function dispatch(task: ShopTask, options: DispatchOptions): Promise<ShopOutcome> {
  const log = openLog(join(options.logFolder, "dispatcher.log"));
  const visit = startVisit(task, openLog(join(options.logFolder, options.project, "app.log")));
  const server = await listen(shopApp().use(shopRoutes(visit)), options.port, options.host);
  const started = performance.now();
  const seconds = (): number => (performance.now() - started) / 1000;
  const ending = (): ShopOutcome["ended_by"] | undefined => {
    if (reachedGoal(visit, task)) return "goal";
    if (options.signal.aborted) return "interrupt";
    return seconds() >= options.timeout ? "timeout" : undefined;
  };
  log(`serving ${options.project}, task ${task.id}, at ${server.url}`);
  visit.log(`listening at ${server.url} with ${task.products.length} products`);
  options.onReady(server.url);

  let endedBy = ending();
  for (; endedBy === undefined; endedBy = ending()) await sleep(pollMs);
  const outcome: ShopOutcome = {
    format_version: 1,
    task_id: task.id,
    success: endedBy === "goal",
    ended_by: endedBy,
    steps: visit.steps,
    elapsed_time: Math.round(seconds() * 10) / 10,
    cart: cartText(visit.cart, task.products),
  };
  log(describeOutcome(outcome));
  if (outcome.success) await sleep(lingerMs);
  await server.close();
  return outcome;
}

export function describeOutcome({ ended_by, steps, elapsed_time, cart }: ShopOutcome): string {
  const headline = { goal: "Success", timeout: "Out of time", interrupt: "Stopped" }[ended_by];
  return `${headline} after ${steps} ${steps === 1 ? "step" : "steps"} and ${elapsed_time} s. Cart: ${cart}`;
}

function openLog(path: string): (line: string) => void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, "");
  } catch (error) {
    throw new GaiaError(`Cannot write ${path}: ${messageOf(error)}. Choose another folder with --log-dir.`);
  }
  // A full disk must not end the shopper's task.
  return (line) => attempt(() => appendFileSync(path, `${new Date().toISOString()} ${oneLine(line, 2000)}\n`));
}
