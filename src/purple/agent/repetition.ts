import { createHash } from "node:crypto";
import type { Tool, ToolResult } from "../../core/contract/tool.js";
import type { ToolCall } from "../../core/contract/trace.js";

/** Notices a model that makes the same calls and gets the same results, so that it cannot burn all its steps on them. */
export class Repetition {
  readonly #seen = new Map<string, number>();
  #previous = "";
  isStuck = false;

  /** `patience` is how many repeats of one step it takes to be stuck. */
  constructor(
    private readonly tools: readonly Tool[],
    private readonly patience: number,
  ) {}

  /** True when this step is a repeat. */
  see(calls: readonly ToolCall[], results: readonly ToolResult[]): boolean {
    const content = [calls.map((call) => [call.name, call.arguments]), results.map(({ text }) => text)];
    const step = createHash("sha1").update(JSON.stringify(content)).digest("base64");
    // Going back to the same page between others is how a browser is used, so there only a direct repeat counts in full.
    const stateful = calls.some((call) => this.tools.find(({ name }) => name === call.name)?.stateful);
    const weight = stateful && step !== this.#previous ? 0.25 : 1;
    const before = this.#seen.get(step);
    const repeats = before === undefined ? 0 : before + weight;
    this.#seen.set(step, repeats);
    this.#previous = step;
    this.isStuck = repeats >= this.patience;
    return repeats >= 1;
  }
}
