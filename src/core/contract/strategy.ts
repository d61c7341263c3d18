import type { Prices } from "./prices.js";
import type { ModelInfo } from "./profile.js";
import type { EndedBy, Question } from "./solver.js";
import type { Tool } from "./tool.js";
import type { Emit } from "./trace.js";

/** What is left out is as for the agent's own model. */
export interface ModelChoice {
  name?: string | undefined;
  baseUrl?: string | undefined;
  apiKey?: string | undefined;
  prices?: Prices | undefined;
  temperature?: number | undefined;
}

export interface AttemptOptions {
  /** Its name in the trace. By default `attempt 1`, `attempt 2` and so on. */
  name?: string;
  model?: string | ModelChoice | undefined;
  /** The system prompt, or a function from the agent's own to it. */
  prompt?: string | ((own: string) => string);
  /** In place of the agent's tools: some of them by name, and others. */
  tools?: readonly (string | Tool)[];
  seed?: number | undefined;
  /** Lower limits than the task's, in seconds and in model calls. */
  timeout?: number;
  maxSteps?: number;
  /** With false, the first message only names the attachments. */
  previewFiles?: boolean;
  /**
   * Shared attempts have one folder and one step limit, and take no `timeout` or `maxSteps`. One that meets a limit
   * rejects, which keeps the last call for the first that starts once `limitReached()` says so.
   */
  shared?: boolean;
  signal?: AbortSignal;
  /** Sees its trace as it is written. */
  onEvent?: Emit;
}

export interface AttemptResult {
  reply: string;
  /** The answer in the reply. */
  answer: string;
  endedBy: EndedBy;
}

/** The task's clock, money, usage and trace cover all that a strategy does through this. */
export interface StrategyContext {
  /** Runs our loop. A question without `files` has the task's. */
  attempt(
    question: string | (Pick<Question, "text"> & Partial<Question>),
    options?: AttemptOptions,
  ): Promise<AttemptResult>;
  /** What an attempt on this model, or on the agent's own, would have. */
  describe(model?: AttemptOptions["model"]): Promise<{ model: ModelInfo; tools: string[] }>;
  secondsLeft(): number;
  /** The limit that leaves the shared attempts room only for a last call, if one does. */
  limitReached(): EndedBy | undefined;
  /** Aborts when the task is over. */
  signal: AbortSignal;
  emit: Emit;
}

export type StrategyReply = string | { reply: string; endedBy?: EndedBy };

/** How to spend attempts on a question. */
export type Strategy = (question: Question, context: StrategyContext) => StrategyReply | Promise<StrategyReply>;
