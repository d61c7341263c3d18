import { once } from "es-toolkit";
import { Failure } from "../contract/failure.js";
import { isSelfHosted, type Model, type ModelReply } from "../contract/model.js";
import type { Prices } from "../contract/prices.js";
import type { Host } from "../settings/host.js";
import { modelSettings } from "../settings/model.js";
import type { PurpleSettings } from "../settings/settings.js";
import { type Billing, MAIN_PRICE_SETTING } from "./endpoint/billing.js";
import { EndpointModel } from "./endpoint-model.js";
import { probeEndpoint } from "./probe.js";
import { withRepairs } from "./repair/repair.js";
import { withSchemaCalls } from "./schema-calls.js";
import { withTracedReplies } from "./tracing.js";

export interface ConnectOptions {
  /** The user's prices for this model. They beat all others. */
  prices?: Prices | undefined;
  /** The settings to name when a price is missing or the key is refused, where the model has its own. */
  priceSetting?: string | undefined;
  keyName?: string | undefined;
}

export type BilledModel = Model & { billing: Billing };

/** The model that the settings name, as its endpoint gives it. It spends no completion. */
export async function connectEndpoint(
  settings: PurpleSettings,
  { prices: given, priceSetting = MAIN_PRICE_SETTING, keyName }: ConnectOptions = {},
): Promise<EndpointModel> {
  const { baseUrl, ...rest } = modelSettings(settings);
  if (baseUrl === undefined) {
    const remedy = "Set OPENAI_API_KEY, or OPENAI_BASE_URL for an endpoint of your own, or start with --model builtin.";
    throw new Failure("fatal", `No model is set. ${remedy}`);
  }
  const prefix = /^GAIA_[A-Z]+_/.exec(priceSetting)?.[0];
  const address = { ...rest, baseUrl, keyName: keyName ?? rest.keyName, prefix };
  const { info, family, prices: listed, ...sources } = await probeEndpoint(address, settings.host);
  return new EndpointModel(info, { ...address, family }, settings.host, { priceSetting, given, listed, ...sources });
}

/** The same with its replies repaired and traced, and with tools even where it has none. */
export async function connectModel(settings: PurpleSettings, options?: ConnectOptions): Promise<BilledModel> {
  const model = await connectEndpoint(settings, options);
  const { window_guessed, server } = model.info;
  const checked = window_guessed && isSelfHosted(server) ? withWindowCheck(model, settings.host) : model;
  return asAgentModel(checked, model.endpoint.billing);
}

export function asAgentModel(model: Model, billing: Billing): BilledModel {
  const traced = withTracedReplies(withRepairs(model));
  return { ...(model.info.tool_calls === "schema" ? withSchemaCalls(traced) : traced), billing };
}

/** Ollama and LM Studio tell a model's window only once a request has loaded it. */
function withWindowCheck(model: EndpointModel, host: Host): Model {
  const check = once(async () => {
    model.info.window = (await probeEndpoint(model.settings, host)).info.window;
  });
  return {
    info: model.info,
    async reply(prompt, context): Promise<ModelReply> {
      const reply = await model.reply(prompt, context);
      await check().catch(() => {});
      return reply;
    },
  };
}
