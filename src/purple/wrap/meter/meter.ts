import { requiringPrices } from "../../../core/attempt/budget.js";
import { UsageError } from "../../../core/contract/errors.js";
import type { Facts, ModelInfo } from "../../../core/contract/profile.js";
import { connectEndpoint } from "../../../core/model/connect.js";
import { modelSettings } from "../../../core/settings/model.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { serveAttempt } from "./server.js";
import { MeterSession, type SessionOptions, type Upstream } from "./session.js";
import { relayTo } from "./upstream.js";

export interface Meter {
  info: ModelInfo;
  facts: Facts;
  /** The operator's caps on one task. A caller can lower them, never raise them. */
  caps: { seconds: number; steps: number };
  /** The real key, which the command must not be given. */
  secret: string | undefined;
  open(options: Omit<SessionOptions, "maxCost">): Promise<MeteredAttempt>;
}

export interface MeteredAttempt {
  session: MeterSession;
  /** For the command's environment. */
  variables: Record<string, string>;
  placeholders: Record<"base_url" | "api_key" | "model", string>;
  close(): Promise<void>;
}

/** Finds out what serves the model that the settings name. It spends no completion. */
export async function connectMeter(settings: PurpleSettings): Promise<Meter> {
  if (modelSettings(settings).baseUrl === undefined)
    throw new UsageError("The meter needs a model's endpoint. Give --base-url, or set a key such as OPENAI_API_KEY.");
  const model = await connectEndpoint(settings, { prices: settings.prices });
  const { info, endpoint } = model;
  const upstream: Upstream = { relay: relayTo(model), untilUp: (...given) => endpoint.service.untilUp(...given) };
  const { taskMaxSeconds, taskMaxSteps, taskMaxCost: maxCost, extraBody } = settings;
  const facts = {
    meter: true,
    extra_body: extraBody && JSON.stringify(extraBody),
    task_max_seconds: taskMaxSeconds,
    task_max_steps: taskMaxSteps,
    task_max_cost: maxCost,
  };
  return {
    info,
    facts: Object.fromEntries(
      Object.entries(facts).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
    ),
    caps: { seconds: taskMaxSeconds ?? Infinity, steps: taskMaxSteps ?? Infinity },
    secret: settings.host.secrets.find((secret) => secret === model.settings.apiKey),
    async open(options): Promise<MeteredAttempt> {
      const { context } = options;
      const budget = maxCost === undefined ? context.budget : requiringPrices(context.budget);
      const session = new MeterSession(upstream, { ...options, context: { ...context, budget }, maxCost });
      const { url, key, close } = await serveAttempt(session, info);
      const base = `${url}/v1`;
      const variables = {
        ...{ OPENAI_BASE_URL: base, OPENAI_API_BASE: base, OPENAI_API_KEY: key },
        ...{ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key },
        ...{ GOOGLE_GEMINI_BASE_URL: url, GEMINI_BASE_URL: url, GEMINI_API_BASE: `${url}/v1beta` },
        ...{ GEMINI_API_KEY: key, GOOGLE_API_KEY: key },
      };
      return { session, variables, placeholders: { base_url: base, api_key: key, model: info.name }, close };
    },
  };
}
