import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { codeOf } from "../../../core/contract/errors.js";
import { packagePath } from "../../../core/process/package.js";
import { lazy, Scope } from "../../../core/process/waiting.js";
import type { CalculationResult } from "./worker.js";

const MAX_EXPRESSION_CHARS = 20_000;
const MAX_MEMORY_MB = 192;
/** Without a power, a function or a loop, a short sum takes less time than the trip to the worker. */
const PLAIN_ARITHMETIC = /^(?!.*\*\*)[\d .+*/()-]{1,200}$/;

const inThread = lazy(() => import("./evaluate.js"));

export interface Calculator {
  calculate(source: string, signal: AbortSignal): Promise<string>;
  close(): Promise<void>;
}

/** One worker thread, started by the first call, serves calls in turn. One that overruns is replaced. */
export function openCalculator(seconds = 5): Calculator {
  const inTurn = pLimit(1);
  let worker: Worker | undefined;

  async function close(): Promise<void> {
    const running = worker;
    worker = undefined;
    await running?.terminate();
  }

  async function ask(source: string, signal: AbortSignal): Promise<CalculationResult> {
    signal.throwIfAborted();
    using call = new Scope(signal);
    try {
      if (!worker) {
        worker = startWorker();
        // On a busy machine it takes seconds to load, which is no fault of the expression.
        await once(worker, "message", { signal });
        worker.unref();
      }
      call.abortAfter(seconds, "overrun");
      worker.postMessage(source);
      const [result] = await once(worker, "message", { signal: call.signal });
      // decimal.js leaves its precision raised when it throws, which would stall every later call.
      if (result.error?.includes("DecimalError")) await close();
      return result;
    } catch (error) {
      await close();
      signal.throwIfAborted();
      if (call.signal.aborted) return { error: `The calculation took over ${seconds} seconds. Make it smaller.` };
      if (codeOf(error) !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
      return { error: "The calculation needs too much memory. Make it smaller." };
    }
  }

  async function calculate(source: string, signal: AbortSignal): Promise<string> {
    if (source.length > MAX_EXPRESSION_CHARS)
      throw new Error(`The expression is over ${MAX_EXPRESSION_CHARS} characters. Split it up.`);
    if (PLAIN_ARITHMETIC.test(source)) return (await inThread()).calculate(source);
    const result = await inTurn(ask, source, signal);
    if ("error" in result) throw new Error(result.error);
    return result.text;
  }

  return { calculate, close };
}

function startWorker(): Worker {
  const worker = new Worker(packagePath("dist/purple/tools/calculator/worker.js"), {
    env: {},
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: MAX_MEMORY_MB, maxYoungGenerationSizeMb: 8 },
  });
  // A call in progress hears of an error by itself; one that comes after its end must not bring the service down.
  worker.on("error", () => {});
  return worker;
}
