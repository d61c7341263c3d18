import { pickBy } from "es-toolkit";
import { withAttempt } from "../core/attempt/context.js";
import type { AttemptContext } from "../core/contract/attempt.js";
import { UsageError } from "../core/contract/errors.js";
import type { CustomModel } from "../core/contract/model.js";
import type { AgentProfile } from "../core/contract/profile.js";
import type { Attempt, Question } from "../core/contract/solver.js";
import type { Strategy } from "../core/contract/strategy.js";
import type { Tool } from "../core/contract/tool.js";
import { Cleanup } from "../core/process/cleanup.js";
import { type Environment, loadEnvironment, overlay } from "../core/settings/environment.js";
import { type ExecutorOptions, written } from "../core/settings/flags.js";
import { childEnvironment, readHost } from "../core/settings/host.js";
import { checkConfig, type GaiaConfig } from "../core/settings/module.js";
import { type PurpleSettings, readPurpleSettings, type ServiceSettings } from "../core/settings/settings.js";
import { rows } from "../core/settings/table/index.js";
import { createExecutor } from "../purple/service/executor.js";
import { readExecutorConfig } from "../purple/service/executor-config.js";
import { provideModel } from "./model.js";

type AgentSettings = Omit<PurpleSettings, keyof ServiceSettings | "tools" | "model" | "strategy" | "allowHosts">;

/** Every setting of our agent by its name in camel case, and the parts of a `--config` module that concern it. */
export interface AgentOptions extends Partial<AgentSettings>, Pick<GaiaConfig, "prompt" | "mcpServers"> {
  model?: string | CustomModel;
  /** All that the agent is offered: our tools by name, and your own. By default, all of ours. */
  tools?: readonly (string | Tool)[];
  strategy?: string | Strategy;
  /** Private addresses that the web tools may reach, as in `GAIA_ALLOW_HOSTS`. */
  allowHosts?: readonly string[];
  /** Stands for the process's variables and `.env`. Those of the system, such as PATH, are kept. */
  env?: Environment;
}

/** A Solver. Called by hand, it needs only a question's text. */
export interface Agent {
  (question: Pick<Question, "text"> & Partial<Question>, context?: AttemptContext): Promise<Attempt>;
  profile: AgentProfile;
  /** Stops its browser, MCP servers and local model. */
  close(): Promise<void>;
}

export async function createAgent(options: AgentOptions): Promise<Agent> {
  const { env, model, tools, strategy, prompt, mcpServers, ...rest } = options;
  const parts = {
    model: typeof model === "string" ? undefined : model,
    tools: tools?.filter((tool) => typeof tool !== "string"),
    strategies: typeof strategy === "function" ? { custom: strategy } : undefined,
    prompt,
    mcpServers,
  };
  const config = checkConfig(pickBy(parts, Boolean), "createAgent option");
  const given = settingsOf(env, {
    ...rest,
    model: typeof model === "string" ? model : undefined,
    tools: tools?.map((tool) => (typeof tool === "string" ? tool : tool.name)),
    strategy: typeof strategy === "function" ? "custom" : strategy,
  });
  const executorConfig = await readExecutorConfig(given, config);
  await using cleanup = new Cleanup();
  const settings = await provideModel(given, { cleanup, signal: new AbortController().signal, onProgress() {} });
  const { solver, profile } = cleanup.add(await createExecutor({ ...executorConfig, settings }));
  const solve = (asked: Parameters<Agent>[0], context?: AttemptContext): Promise<Attempt> => {
    const question = { files: [], limits: {}, ...asked };
    return context ? solver(question, context) : withAttempt({}, (own) => solver(question, own));
  };
  return Object.assign(solve, { profile, close: cleanup.move().close });
}

/** Each value passes its row's own check, as a flag or a variable would. */
function settingsOf(env: Environment | undefined, options: Record<string, unknown>): PurpleSettings {
  const variables = Object.entries(options).map(([given, value]) => {
    const found = rows.find(([name, { owner }]) => name === given && (owner === "purple" || owner === "both"));
    if (!found)
      throw new UsageError(`createAgent has no option "${given}". docs/settings.md lists the agent's settings.`);
    return [found[1].variable, written(found[0], value)];
  });
  const base = env
    ? overlay(childEnvironment(readHost(loadEnvironment("")), "network", "python"), env)
    : loadEnvironment();
  return readPurpleSettings(overlay(base, Object.fromEntries(variables)), options as ExecutorOptions);
}
