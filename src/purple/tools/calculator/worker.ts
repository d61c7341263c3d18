import { parentPort } from "node:worker_threads";
import { messageOf } from "../../../core/contract/errors.js";
import { calculate } from "./evaluate.js";

export type CalculationResult = { text: string } | { error: string };

function resultOf(source: string): CalculationResult {
  try {
    return { text: calculate(source) };
  } catch (error) {
    const overflow = error instanceof RangeError && error.message.includes("call stack");
    return { error: overflow ? "The expression is nested too deeply. Split it up." : messageOf(error) };
  }
}

parentPort?.on("message", (source: string) => parentPort?.postMessage(resultOf(source)));
parentPort?.postMessage("ready");
