import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { z } from "zod";
import { codeOf } from "../../../core/contract/errors.js";
import { defineTool } from "../../../core/contract/tool.js";
import { packagePath } from "../../../core/process/package.js";
import { lazy, Scope } from "../../../core/process/waiting.js";
import { attachedFile } from "../attached-file.js";
import type { ToolMaker } from "../kit.js";
import type { CalculationResult } from "./worker.js";

const MAX_EXPRESSION_CHARS = 20_000;
const MEMORY_LIMITS = { maxOldGenerationSizeMb: 192, maxYoungGenerationSizeMb: 8 };
const WORKER_OPTIONS = { env: {}, execArgv: [], resourceLimits: MEMORY_LIMITS };
/** Without a power, a function or a loop, a short sum takes less time than the trip to the worker. */
const PLAIN_ARITHMETIC = /^(?!.*\*\*)[\d .+*/()-]{1,200}$/;

const inThread = lazy(() => import("./evaluate.js"));

export const pythonCalculator: ToolMaker = () => {
  const calculator = new Calculator();
  const tool = defineTool({
    name: "python_calculator",
    repeatable: true,
    description:
      "Evaluate a Python maths expression exactly, with ** and functions such as sqrt, round, sum, factorial, comb and gcd.",
    input: z.object({
      expression: z.preprocess((given) => (typeof given === "number" ? String(given) : given), z.string()),
    }),
    run: ({ expression }, { signal }) => calculator.calculate(expression, signal),
    example: [
      {
        question: `${attachedFile("rain.txt", "May: 61 mm\nJune: 48 mm\nJuly: 37 mm")}\n\nHow many millimetres of rain fell in all?`,
        input: { expression: "61 + 48 + 37" },
        result: "146",
        answer: "146",
      },
      {
        question: "A tank holds 870 litres and is 42% full. How many litres are missing? Round to one decimal place.",
        input: { expression: "round(870 * (1 - 42 / 100), 1)" },
        result: "504.6",
        answer: "504.6",
      },
      {
        question: "A crate holds 36 jars. How many jars are in 127 crates?",
        input: { expression: "36 * 127" },
        result: "4572",
        answer: "4572",
      },
    ],
  });
  return { tool, close: calculator.close };
};

/** One worker thread, started by the first call, serves calls in turn. One that overruns is replaced. */
export class Calculator {
  readonly #inTurn = pLimit(1);
  #worker: Worker | undefined;

  constructor(private readonly seconds = 5) {}

  async calculate(source: string, signal: AbortSignal): Promise<string> {
    if (source.length > MAX_EXPRESSION_CHARS)
      throw new Error(`The expression is over ${MAX_EXPRESSION_CHARS} characters. Split it up.`);
    if (PLAIN_ARITHMETIC.test(source)) return (await inThread()).calculate(source);
    const result = await this.#inTurn(() => this.#ask(source, signal));
    if ("error" in result) throw new Error(result.error);
    return result.text;
  }

  readonly close = async (): Promise<void> => {
    const running = this.#worker;
    this.#worker = undefined;
    await running?.terminate();
  };

  async #ask(source: string, signal: AbortSignal): Promise<CalculationResult> {
    signal.throwIfAborted();
    using call = new Scope(signal);
    try {
      if (!this.#worker) {
        this.#worker = new Worker(packagePath("dist/purple/tools/calculator/worker.js"), WORKER_OPTIONS);
        // A call in progress hears of an error by itself; one that comes after its end must not bring the service down.
        this.#worker.on("error", () => {});
        // On a busy machine it takes seconds to load, which is no fault of the expression.
        await once(this.#worker, "message", { signal });
        this.#worker.unref();
      }
      call.abortAfter(this.seconds, "overrun");
      this.#worker.postMessage(source);
      const [result] = await once(this.#worker, "message", { signal: call.signal });
      // decimal.js leaves its precision raised when it throws, which would stall every later call.
      if (result.error?.includes("DecimalError")) await this.close();
      return result;
    } catch (error) {
      await this.close();
      signal.throwIfAborted();
      if (call.signal.aborted) return { error: `The calculation took over ${this.seconds} seconds. Make it smaller.` };
      if (codeOf(error) !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
      return { error: "The calculation needs too much memory. Make it smaller." };
    }
  }
}
