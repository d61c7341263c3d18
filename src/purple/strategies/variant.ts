import { GaiaError } from "../../core/contract/errors.js";
import { Failure } from "../../core/contract/failure.js";
import type { Model } from "../../core/contract/model.js";
import type { Question } from "../../core/contract/solver.js";
import type { AttemptOptions } from "../../core/contract/strategy.js";
import type { Tool } from "../../core/contract/tool.js";
import type { LoopLimits } from "../agent/limits.js";
import type { Agent } from "../agent/session.js";
import { guarded } from "../tools/guards/guarded-tool.js";

/** The agent as one attempt's options change it. */
export function variantOf(agent: Agent, options: AttemptOptions, guardsLeaks: boolean): Agent {
  const { prompt = agent.prompt, tools, seed, previewFiles = true } = options;
  const { model } = agent;
  const seeded: Model = { info: model.info, reply: (asked, context) => model.reply({ ...asked, seed }, context) };
  const chosen = tools?.map((tool) => (typeof tool === "string" ? toolNamed(tool, agent) : guarded(tool, guardsLeaks)));
  return {
    ...agent,
    model: seed === undefined ? model : seeded,
    prompt: typeof prompt === "function" ? prompt(agent.prompt) : prompt,
    tools: chosen ?? agent.tools,
    preview: previewFiles ? agent.preview : undefined,
  };
}

function toolNamed(name: string, { tools }: Agent): Tool {
  const tool = tools.find((each) => each.name === name);
  if (tool) return tool;
  const known = tools.map((each) => each.name).join(", ") || "none";
  throw new Failure("fatal", `The strategy asks for the tool "${name}", and the agent has: ${known}.`);
}

/** The leak guard and memory must go by the task's own words, whatever an attempt is asked. */
export function forQuestion(agent: Agent, question: Question): Agent {
  const tools = agent.tools.map(
    (tool): Tool => ({
      ...tool,
      run: (input, context) => tool.run(input, { ...context, question }),
      brief: async (context) => (await tool.brief?.({ ...context, question })) ?? null,
    }),
  );
  return { ...agent, tools };
}

/** The step and the time that shared limits keep for a last call are not this attempt's to spend. */
export function withoutLastCall({ model, ...agent }: Agent, limits: LoopLimits, signal: AbortSignal): Agent {
  const reply: Model["reply"] = async (prompt, context) => {
    if (prompt.answerNow && limits.reached()) throw new GaiaError("The shared budget is spent.");
    return model.reply(prompt, { ...context, signal });
  };
  return { ...agent, model: { info: model.info, reply } };
}
