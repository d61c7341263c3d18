import type { Tool, ToolResult } from "../../core/contract/tool.js";
import type { ToolCall } from "../../core/contract/trace.js";

interface SeenStep {
  results: string[];
  repeats: number;
}

/** Notices a model that makes the same calls and gets the same results, so that it cannot burn all its steps on them. */
export class Repetition {
  /** By the calls. Results are compared only where those are the same, so a long one costs nothing. */
  readonly #seen = new Map<string, SeenStep[]>();
  #previous: SeenStep | undefined;
  isStuck = false;

  constructor(
    private readonly tools: readonly Tool[],
    private readonly maxRepeats: number,
  ) {}

  /** True when this step is a repeat. */
  see(calls: readonly ToolCall[], results: readonly ToolResult[]): boolean {
    const key = JSON.stringify(calls.map((call) => [call.name, call.arguments]));
    const alike = this.#seen.get(key) ?? [];
    const before = alike.find((seen) => results.every(({ text }, index) => text === seen.results[index]));
    const step = before ?? { results: results.map(({ text }) => text), repeats: 0 };
    // Going back to the same page between others is how a browser is used, so there only a direct repeat counts in full.
    const stateful = calls.some((call) => this.tools.find(({ name }) => name === call.name)?.stateful);
    if (before) step.repeats += stateful && step !== this.#previous ? 0.25 : 1;
    else this.#seen.set(key, [...alike, step]);
    this.#previous = step;
    this.isStuck = step.repeats >= this.maxRepeats;
    return step.repeats >= 1;
  }
}
