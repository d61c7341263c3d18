import type { Model } from "../../core/contract/model.js";
import type { AttemptOptions, ModelChoice } from "../../core/contract/strategy.js";
import { type ConnectOptions, connectModel } from "../../core/model/connect.js";
import { modelSettings } from "../../core/settings/model.js";
import { loadConfigModule } from "../../core/settings/module.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import { otherModelSettings } from "../../core/settings/side-models.js";
import type { Agent } from "../agent/session.js";

/** A model that comes from our settings, with the words by which its errors name them. */
export interface NamedChoice extends ModelChoice, Pick<ConnectOptions, "priceSetting" | "keyName"> {}

/** The agent around another model, with the prompt and tools that suit it. */
export type AgentFor = (model: Model) => Promise<Agent>;

export type AgentOn = (model?: AttemptOptions["model"]) => Promise<Agent>;

/** The agent on each model that a strategy asks for. Each is connected once. */
export function agentsOn(main: Agent, settings: PurpleSettings, agentFor: AgentFor): AgentOn {
  const known = new Map<string, Promise<Agent>>();

  async function connect(choice: NamedChoice): Promise<Agent> {
    const { name, baseUrl, apiKey: key, prices, temperature, keyName } = choice;
    const { priceSetting = "`prices` in the strategy's `model`" } = choice;
    const isMain = (name ?? main.model.info.name) === main.model.info.name && !baseUrl && !key;
    // A model of --config does its own sampling.
    if (isMain && ((temperature === undefined && !prices) || main.model.info.server === "config")) return main;
    const base = isMain ? settings : otherModelSettings(settings, { model: name, baseUrl, key });
    const own = { ...base, temperature: temperature ?? base.temperature };
    return agentFor(await connectOtherModel(settings, own, { prices, priceSetting, keyName }));
  }

  return async (model) => {
    if (model === undefined) return main;
    const choice = typeof model === "string" ? { name: model } : model;
    const key = JSON.stringify(choice);
    const agent = known.get(key) ?? connect(choice);
    known.set(key, agent);
    agent.catch(() => known.delete(key));
    return agent;
  };
}

export async function describeAgent(agent: Promise<Agent>): Promise<{ model: Model["info"]; tools: string[] }> {
  const { model, tools } = await agent;
  return { model: model.info, tools: tools.map(({ name }) => name) };
}

/** Another model than the agent's own, at its own price. */
export async function connectOtherModel(
  main: PurpleSettings,
  own: PurpleSettings,
  options: ConnectOptions,
): Promise<Model> {
  const [ours, theirs] = [modelSettings(main), modelSettings(own)];
  if (options.prices || ours.model !== theirs.model || ours.baseUrl !== theirs.baseUrl)
    return connectModel(own, options);
  return connectModel(own, { prices: main.prices ?? (await loadConfigModule(main.config)).prices });
}
