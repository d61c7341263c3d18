import { FatalError } from "../contract/errors.js";
import { isSelfHosted, type Model, type ModelReply } from "../contract/model.js";
import type { Prices } from "../contract/prices.js";
import type { Host } from "../settings/host.js";
import { type Endpoint, type ModelSettings, modelSettings } from "../settings/model.js";
import { redactor } from "../settings/secrets.js";
import type { PurpleSettings } from "../settings/settings.js";
import { withTracedReplies } from "./context.js";
import { EndpointModel } from "./endpoint-model.js";
import { withPricing } from "./pricing.js";
import { probeEndpoint } from "./probe.js";
import { withRepairs } from "./repair/repair.js";
import { withSchemaCalls } from "./schema-calls.js";
import { RetryingModel, type RetryOptions } from "./trouble/retries.js";

export interface ConnectOptions extends Pick<RetryOptions, "wait"> {
  /** The user's prices for this model. They beat all others. */
  prices?: Prices | undefined;
  /** For a second model that has no known price, so that its calls are not missing from an attempt's cost. */
  fallbackPrices?: Prices | undefined;
  /** The variable to name when the key is refused, where the model has one of its own. */
  keyName?: string | undefined;
}

const FREE: Prices = { prompt: 0, completion: 0 };

/** The model that the settings name. It spends no completion. */
export async function connectModel(settings: PurpleSettings, options: ConnectOptions = {}): Promise<Model> {
  const { baseUrl, ...rest } = modelSettings(settings);
  if (baseUrl === undefined) {
    throw new FatalError(
      "No model is set. Set OPENAI_API_KEY, or OPENAI_BASE_URL for an endpoint of your own, or start with --model builtin.",
    );
  }
  const endpoint = { ...rest, baseUrl, keyName: options.keyName ?? rest.keyName };
  const { host } = settings;
  const { info, isClaude, prices: listed, catalog } = await probeEndpoint(endpoint, host);
  const fallback = options.fallbackPrices && (isSelfHosted(info.server) ? FREE : options.fallbackPrices);

  let model: Model = new EndpointModel(info, { ...endpoint, isClaude }, host);
  model = new RetryingModel(model, { endpoint, redact: redactor(host), wait: options.wait });
  model = withPricing(model, { given: options.prices, listed, catalog, fallback });
  if (info.window_guessed && isSelfHosted(info.server)) model = withWindowCheck(model, endpoint, host);
  model = withTracedReplies(withRepairs(model));
  return info.tool_calls === "schema" ? withSchemaCalls(model) : model;
}

/** Ollama and LM Studio tell a model's window only once a request has loaded it. */
function withWindowCheck(model: Model, endpoint: ModelSettings & Endpoint, host: Host): Model {
  let checked: Promise<void> | undefined;
  const check = async (): Promise<void> => {
    model.info.window = (await probeEndpoint(endpoint, host)).info.window;
  };
  return {
    info: model.info,
    async reply(request): Promise<ModelReply> {
      const reply = await model.reply(request);
      checked ??= check().catch(() => {});
      await checked;
      return reply;
    },
  };
}
