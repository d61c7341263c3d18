import { FatalError } from "../contract/errors.js";
import type { Prices } from "../contract/prices.js";
import { modelSettings } from "../settings/model.js";
import type { PurpleSettings } from "../settings/settings.js";
import { ChatModel } from "./chat.js";
import type { Model } from "./model.js";
import { probeEndpoint } from "./probe.js";
import { withSchemaCalls } from "./schema-calls.js";

/** The model that the settings name. It spends no completion. */
export async function connectModel(given: PurpleSettings, prices?: Prices): Promise<Model> {
  const { baseUrl, ...rest } = modelSettings(given);
  if (baseUrl === undefined) {
    throw new FatalError(
      "No model is set. Set OPENAI_API_KEY, or OPENAI_BASE_URL for an endpoint of your own, or start with --model builtin.",
    );
  }
  const settings = { ...rest, baseUrl };
  const model = new ChatModel(await probeEndpoint(settings, given.host), settings, given.host, prices);
  return model.info.tool_calls === "schema" ? withSchemaCalls(model) : model;
}
