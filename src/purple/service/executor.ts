import { hash } from "node:crypto";
import { memoize } from "es-toolkit";
import { extractAnswer } from "../../core/answers/extract.js";
import { formatAnswer, requestedForm, withoutFormatRequest } from "../../core/answers/format.js";
import type { Model } from "../../core/contract/model.js";
import type { AgentProfile, Facts, ModelInfo } from "../../core/contract/profile.js";
import type { Solver } from "../../core/contract/solver.js";
import { stamped, type TraceEvent } from "../../core/contract/trace.js";
import { compactContexts } from "../../core/contract/transcript.js";
import { usageOf } from "../../core/contract/usage.js";
import { type ConnectOptions, connectModel } from "../../core/model/connect.js";
import { adoptModel } from "../../core/model/custom-model.js";
import { Cleanup } from "../../core/process/cleanup.js";
import { abortable, briefly, lazy } from "../../core/process/waiting.js";
import { modelSettings } from "../../core/settings/model.js";
import { answerRedactor, type Redact, redactDeep, redactor } from "../../core/settings/secrets.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import { delegateSettings, otherModelSettings, sideModel } from "../../core/settings/side-models.js";
import { delegateTool } from "../agent/delegate.js";
import { formFor, systemPromptFor } from "../agent/prompt.js";
import type { Agent } from "../agent/session.js";
import { specsOf } from "../agent/tool-specs.js";
import type { NamedChoice } from "../strategies/common.js";
import { strategyNamed } from "../strategies/index.js";
import { type AgentOn, describer, StrategyRun } from "../strategies/run.js";
import { openReader } from "../tools/files/reader.js";
import { openToolbox, type Toolbox } from "../tools/toolbox.js";
import { allowanceOf, budgetFor, capFacts } from "./caps.js";
import type { ExecutorConfig } from "./executor-config.js";

interface Executor {
  solver: Solver;
  profile: AgentProfile;
  close(): Promise<void>;
}

type LazyExecutor = Omit<Executor, "profile"> & { profile(): Promise<AgentProfile> };

interface Agents {
  agentOn: AgentOn;
  toolboxFor(model: ModelInfo): Promise<Toolbox>;
  close(): Promise<void>;
}

/** Puts the model, the tools and the strategy together. It spends no completion. */
export async function createExecutor(
  executorConfig: ExecutorConfig,
  redactAnswer: Redact = answerRedactor(executorConfig.settings.host),
): Promise<Executor> {
  const { settings, config } = executorConfig;
  const model = await openModel(executorConfig);
  await using cleanup = new Cleanup();
  const { agentOn, toolboxFor } = cleanup.add(openAgents(model, executorConfig));
  const [toolbox, { tools, prompt }] = await Promise.all([toolboxFor(model.info), agentOn()]);
  const { strategy, facts } = await strategyNamed(settings.strategy, config)(settings, describer(agentOn));
  const profile: AgentProfile = {
    strategy: settings.strategy,
    // A copy, since a guessed window is corrected after the first reply.
    model: { ...model.info },
    tools: tools.map(({ name }) => name),
    tools_off: toolbox.off,
    prompt_hash: hash("sha256", JSON.stringify([prompt, specsOf(tools, formFor(model.info))])).slice(0, 16),
    facts: { ...toolbox.facts, ...sideModelFacts(settings), ...facts, ...capFacts(settings) },
  };
  const redact = redactor(settings.host);
  // Our own prompt already states the format, once, in the cached prefix.
  const statesFormat = prompt.includes(systemPromptFor(model.info));

  /** The reply is the answer alone, in the form that the question asks for, since some greens score all of it. */
  const solver: Solver = async (asked, context) => {
    const question = statesFormat ? { ...asked, text: withoutFormatRequest(asked.text) } : asked;
    const events: TraceEvent[] = [];
    const keep = stamped((event) => {
      events.push(event);
      context.emit(redactDeep(event, redact));
    });
    const emit = compactContexts(keep, asked.earlier);
    const allowance = allowanceOf(asked.limits, settings);
    const budget = budgetFor(allowance, context.budget);
    const job = { ...context, question, allowance, budget, emit, agentOn, guardsLeaks: settings.leakGuard };
    const { reply, endedBy } = await new StrategyRun(job).solve(strategy);
    const answer = redactAnswer(extractAnswer(reply));
    return { reply: formatAnswer(answer, requestedForm(asked.text)), endedBy, usage: usageOf(events) };
  };
  return { solver, profile: redactDeep(profile, redact), close: cleanup.move().close };
}

export async function openModel({ settings, config, prices }: ExecutorConfig): Promise<Model> {
  return config.model ? adoptModel(config.model, prices) : connectModel(settings, { prices });
}

function sideModelFacts(settings: PurpleSettings): Facts {
  return {
    ...(settings.delegateModel && { delegate_model: settings.delegateModel }),
    vision_model: sideModel(settings, "vision")?.model ?? "none",
    transcription_model: sideModel(settings, "transcription")?.model ?? "none",
  };
}

/** An executor for a service, which must listen before its model's endpoint is up: each task tries again to reach it. */
export function lazyExecutor(executorConfig: ExecutorConfig): LazyExecutor {
  let latest: Promise<Executor> | undefined;
  const executor = lazy(() => (latest = createExecutor(executorConfig)));
  return {
    async solver(question, context) {
      const { solver } = await abortable(executor(), context.signal);
      const { timeout } = question.limits;
      const left = timeout && Math.max(timeout - context.clock.seconds, 0.01);
      return solver({ ...question, limits: { ...question.limits, timeout: left } }, context);
    },
    profile: async () => (await executor()).profile,
    // An endpoint that is still loading must not hold up a stop.
    close: async () => (await briefly(Promise.resolve(latest), 500))?.close(),
  };
}

/** The agent on the main model, and on each that a strategy asks for. Each is connected once. */
function openAgents(main: Model, { settings, config, prompt, prices }: ExecutorConfig): Agents {
  const known = new Map<string | undefined, Promise<Agent>>();
  /** Models share their tools, except that one with vision and one without need tools of their own. */
  const cache = new Map<boolean, Promise<Toolbox>>();
  const open = (model: ModelInfo): Promise<Toolbox> => openToolbox({ settings, model }, settings.tools, config);
  const toolboxFor = memoize(open, { cache, getCacheKey: ({ vision }) => vision });

  /** Another model than the main one is counted at its own price. */
  function connect(own: PurpleSettings, options: ConnectOptions): Promise<Model> {
    const [ours, theirs] = [modelSettings(settings), modelSettings(own)];
    const isOther = options.prices || ours.model !== theirs.model || ours.baseUrl !== theirs.baseUrl;
    return connectModel(own, isOther ? options : { prices });
  }

  async function loneAgentFor(model: Model): Promise<Agent> {
    const { tools } = await toolboxFor(model.info);
    const { preview } = openReader(settings, model.info);
    return { model, tools, prompt: prompt(systemPromptFor(model.info)), preview };
  }

  async function agentFor(model: Model): Promise<Agent> {
    const agent = await loneAgentFor(model);
    // A team has its own way to share out work.
    const isUsual = formFor(model.info) === "full" && settings.strategy !== "team";
    const isOffered = settings.tools?.includes("delegate") ?? isUsual;
    if (!isOffered || agent.tools.some(({ name }) => name === "delegate")) return agent;
    const own = delegateSettings(settings);
    const keyName = settings.delegateBaseUrl && "GAIA_DELEGATE_API_KEY";
    const options = { prices: settings.delegatePrices, priceSetting: "GAIA_DELEGATE_PRICES", keyName };
    const subAgent = own ? await loneAgentFor(await connect(own, options)) : agent;
    return { ...agent, tools: [...agent.tools, delegateTool(subAgent)] };
  }

  async function chosenAgent(choice: NamedChoice): Promise<Agent> {
    const { name, baseUrl, apiKey: key, prices, temperature, keyName } = choice;
    const { priceSetting = "`prices` in the strategy's `model`" } = choice;
    const isMain = (name ?? main.info.name) === main.info.name && !baseUrl && !key;
    // A model of --config does its own sampling.
    if (isMain && ((temperature === undefined && !prices) || main.info.server === "config")) return agentOn();
    const base = isMain ? settings : otherModelSettings(settings, { model: name, baseUrl, key });
    const own = { ...base, temperature: temperature ?? base.temperature };
    return agentFor(await connect(own, { prices, priceSetting, keyName }));
  }

  const agentOn: AgentOn = (model) => {
    const choice = typeof model === "string" ? { name: model } : model;
    const key = JSON.stringify(choice);
    const agent = known.get(key) ?? (choice ? chosenAgent(choice) : agentFor(main));
    known.set(key, agent);
    agent.catch(() => known.delete(key));
    return agent;
  };

  async function close(): Promise<void> {
    await Promise.allSettled([...cache.values()].map(async (toolbox) => (await toolbox).close()));
  }
  return { agentOn, toolboxFor, close };
}
