import { memoize } from "es-toolkit";
import type { Model } from "../../core/contract/model.js";
import type { ModelInfo } from "../../core/contract/profile.js";
import { type ConnectOptions, connectModel } from "../../core/model/connect.js";
import { modelSettings } from "../../core/settings/model.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import { delegateSettings, otherModelSettings } from "../../core/settings/side-models.js";
import { delegateTool } from "../agent/delegate.js";
import { formFor, systemPromptFor } from "../agent/prompt.js";
import type { Agent } from "../agent/session.js";
import type { NamedChoice } from "../strategies/common.js";
import type { AgentOn } from "../strategies/run.js";
import { openReader } from "../tools/files/reader.js";
import { openToolbox, type Toolbox } from "../tools/toolbox.js";
import type { ExecutorConfig } from "./executor-config.js";

interface Agents {
  agentOn: AgentOn;
  toolboxFor(model: ModelInfo): Promise<Toolbox>;
  close(): Promise<void>;
}

/** The agent on the main model, and on each that a strategy asks for. Each is connected once. */
export function openAgents(main: Model, { settings, config, prompt, prices }: ExecutorConfig): Agents {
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
