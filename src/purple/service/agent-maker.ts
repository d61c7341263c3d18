import type { ModelInfo } from "../../core/contract/profile.js";
import { systemPromptFor } from "../agent/prompt.js";
import type { AgentFor } from "../strategies/strategy.js";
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
  const byVision = new Map<boolean, Promise<Toolbox>>();
  const toolboxFor = (model: ModelInfo): Promise<Toolbox> => {
    const toolbox = byVision.get(model.vision) ?? openToolbox({ settings, model }, settings.tools, config);
    byVision.set(model.vision, toolbox);
    return toolbox;
  };
  return {
    toolboxFor,
    async agentFor(model) {
      const { tools } = await toolboxFor(model.info);
      const reader = openReader(settings, model.info);
      const preview: typeof reader.preview = (name, context) => reader.preview(name, context);
      return { model, tools, prompt: prompt(systemPromptFor(model.info)), preview };
    },
    async close() {
      await Promise.allSettled([...byVision.values()].map(async (toolbox) => (await toolbox).close()));
    },
  };
}
