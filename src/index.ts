import { scorers } from "./core/answers/scorers.js";
import type { AttemptContext } from "./core/contract/attempt.js";
import type { AgentProfile } from "./core/contract/profile.js";
import type { EvalResult } from "./core/contract/result.js";
import type { Attempt, Question } from "./core/contract/solver.js";
import type { GaiaConfig as AgentConfig } from "./core/settings/module.js";
import type { CustomBenchmark } from "./green/benchmarks/custom.js";
import type { LaunchOptions } from "./launch/options.js";
import type { Agent, AgentOptions } from "./launch/own-agent.js";

export { z } from "zod";
export { extractAnswer } from "./core/answers/extract.js";
export type { AttemptContext } from "./core/contract/attempt.js";
export { GaiaError, UsageError } from "./core/contract/errors.js";
export type {
  CustomModel,
  CustomReply,
  Message,
  Model,
  ModelReply,
  ModelRequest,
  ToolSpec,
} from "./core/contract/model.js";
export { ContextOverflow } from "./core/contract/model.js";
export type { ModelInfo } from "./core/contract/profile.js";
export type { EvalResult } from "./core/contract/result.js";
export type { Attachment, Attempt, Question, Solver } from "./core/contract/solver.js";
export type { AttemptOptions, AttemptResult, Strategy, StrategyContext } from "./core/contract/strategy.js";
export { defineTool, type Tool, type ToolContext, type ToolResult } from "./core/contract/tool.js";
export type { TraceEvent } from "./core/contract/trace.js";
export type { CustomBenchmark } from "./green/benchmarks/custom.js";
export type { LaunchOptions } from "./launch/options.js";
export type { Agent, AgentOptions } from "./launch/own-agent.js";

/** What a `--config` module exports. */
export type GaiaConfig = Omit<AgentConfig, "benchmarks"> & { benchmarks?: Record<string, CustomBenchmark> };

/** Gives a `--config` module its types. */
export function defineConfig(config: GaiaConfig): GaiaConfig {
  return config;
}

/** Our agent, in this process, as a Solver for `serveSolver`. It checks its settings and endpoint, and spends nothing. */
export async function createAgent(options: AgentOptions = {}): Promise<Agent> {
  return (await import("./launch/own-agent.js")).createAgent(options);
}

/** A document as markdown, as `read_file` reads it. The ending of `name` helps with text formats, such as CSV. */
export async function readDocument(bytes: Uint8Array, name = "document"): Promise<string> {
  return (await import("./documents/read.js")).readDocument({ bytes, name });
}

/**
 * Runs an evaluation as `gaia launch` does, but prints nothing and never falls back to the practice set.
 * A run that was stopped early resolves too, with `complete: false`.
 */
export async function launchEvaluation(options: LaunchOptions = {}): Promise<EvalResult> {
  const { launch } = await import("./launch/launch.js");
  return (await launch(options)).result;
}

/** Whether a bare answer is right. Use `extractAnswer` on a whole reply first. */
export function scoreAnswer(answer: string, gold: string, scorer: keyof typeof scorers = "official"): boolean {
  return scorers[scorer](answer, gold);
}

/** A Solver that may give its reply as a plain string, and may leave out what it does not know. */
export type SimpleSolver = (question: Question, context: AttemptContext) => SimpleReply | Promise<SimpleReply>;
type SimpleReply = string | (Pick<Attempt, "reply"> & Partial<Attempt>);

export interface ServeOptions {
  /** 127.0.0.1 by default. */
  host?: string;
  /** A free one by default. */
  port?: number;
  cardUrl?: string;
  name?: string;
  description?: string;
  /** Recorded by each run, and compared by `gaia compare` and on resume. An agent of `createAgent` brings its own. */
  profile?: AgentProfile;
}

/** Serves a function as a purple agent. It logs to stderr, and `GAIA_AUTH_TOKEN` guards it. */
export async function serveSolver(
  solver: SimpleSolver & Partial<Pick<Agent, "profile">>,
  options: ServeOptions = {},
): Promise<{ url: string; close(): Promise<void> }> {
  const [{ servePurple }, { loadEnvironment }, { readServiceSettings }, { createLog }] = await Promise.all([
    import("./purple/service/service.js"),
    import("./core/settings/environment.js"),
    import("./core/settings/settings.js"),
    import("./core/log.js"),
  ]);
  const { name = "Custom agent", description = "Answers questions.", profile = solver.profile, ...address } = options;
  const settings = readServiceSettings(loadEnvironment());
  const solve = async (question: Question, context: AttemptContext): Promise<Attempt> => {
    // An event is sent a little later, by when the solver may have changed it.
    const given = await solver(question, { ...context, emit: (event) => context.emit(structuredClone(event)) });
    const attempt = typeof given === "string" ? { reply: given } : given;
    if (typeof attempt?.reply !== "string")
      throw new TypeError("A solver must return a string, or an object with a `reply`.");
    return { endedBy: null, usage: null, ...attempt };
  };
  return servePurple(solve, {
    ...address,
    settings,
    log: createLog("purple", settings),
    card: { name, description },
    profile: profile && (async () => profile),
  });
}
