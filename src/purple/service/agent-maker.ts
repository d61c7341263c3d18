import { memoize } from "es-toolkit";
import type { Model } from "../../core/contract/model.js";
import type { ModelInfo } from "../../core/contract/profile.js";
import { delegateSettings } from "../../core/settings/side-models.js";
import { delegateTool } from "../agent/delegate.js";
import { formFor, systemPromptFor } from "../agent/prompt.js";
import type { Agent } from "../agent/session.js";
import { type AgentFor, connectOtherModel } from "../strategies/models.js";
import { openReader } from "../tools/files/reader.js";
import { openToolbox, type Toolbox } from "../tools/toolbox.js";
import type { ExecutorConfig } from "./executor-config.js";

export interface AgentMaker {
  agentFor: AgentFor;
  toolboxFor(model: ModelInfo): Promise<Toolbox>;
  close(): Promise<void>;
}

/** Models share their tools, except that one with vision and one without need tools of their own. */
export function agentMaker({ settings, config, prompt }: ExecutorConfig): AgentMaker {
  const cache = new Map<boolean, Promise<Toolbox>>();
  const open = (model: ModelInfo): Promise<Toolbox> => openToolbox({ settings, model }, settings.tools, config);
  const toolboxFor = memoize(open, { cache, getCacheKey: ({ vision }) => vision });

  async function loneAgentFor(model: Model): Promise<Agent> {
    const { tools } = await toolboxFor(model.info);
    const reader = openReader(settings, model.info);
    const preview: typeof reader.preview = (...args) => reader.preview(...args);
    return { model, tools, prompt: prompt(systemPromptFor(model.info)), preview };
  }

  async function subAgentFor(agent: Agent): Promise<Agent> {
    const own = delegateSettings(settings);
    if (!own) return agent;
    const keyName = settings.delegateBaseUrl && "GAIA_DELEGATE_API_KEY";
    const options = { prices: settings.delegatePrices, priceSetting: "GAIA_DELEGATE_PRICES", keyName };
    return loneAgentFor(await connectOtherModel(settings, own, options));
  }

  return {
    toolboxFor,
    async agentFor(model) {
      const agent = await loneAgentFor(model);
      // A team has its own way to share out work.
      const isUsual = formFor(model.info) === "full" && settings.strategy !== "team";
      const isOffered = settings.tools?.includes("delegate") ?? isUsual;
      if (!isOffered || agent.tools.some(({ name }) => name === "delegate")) return agent;
      return { ...agent, tools: [...agent.tools, delegateTool(await subAgentFor(agent))] };
    },
    async close() {
      await Promise.allSettled([...cache.values()].map(async (toolbox) => (await toolbox).close()));
    },
  };
}
