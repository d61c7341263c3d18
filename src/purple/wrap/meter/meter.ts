import { UsageError } from "../../../core/contract/errors.js";
import { definedFacts, type Facts, type ModelInfo } from "../../../core/contract/profile.js";
import { connectEndpoint } from "../../../core/model/connect.js";
import { modelSettings } from "../../../core/settings/model.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { type Caps, capFacts } from "../../service/caps.js";
import { serveAttempt } from "./server.js";
import { MeterSession, type SessionOptions } from "./session.js";
import { relayTo } from "./upstream.js";

export interface Meter {
  info: ModelInfo;
  facts: Facts;
  caps: Caps;
  /** The real key, which the command must not be given. */
  secret: string | undefined;
  open(options: SessionOptions): Promise<MeteredAttempt>;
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
  const upstream = { relay: relayTo(model), service: endpoint.service };
  const { extraBody } = settings;
  return {
    info,
    facts: definedFacts({ meter: true, extra_body: extraBody && JSON.stringify(extraBody), ...capFacts(settings) }),
    caps: settings,
    secret: settings.host.secrets.find((secret) => secret === model.settings.apiKey),
    async open(options): Promise<MeteredAttempt> {
      const session = new MeterSession(upstream, options);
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
