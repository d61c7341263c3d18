import { UsageError } from "../contract/errors.js";
import { modelSettings } from "./model.js";
import type { PurpleSettings } from "./settings.js";

/** The settings that reach the planner's model, where it has one of its own. */
export function plannerSettings(settings: PurpleSettings): PurpleSettings | undefined {
  const { plannerModel: model, plannerKey: key, plannerBaseUrl: ownUrl } = settings;
  if (!model && !ownUrl) return undefined;
  if (!ownUrl && /^(builtin$|hf:)/.test(model ?? "")) throw plannerNeedsEndpoint();
  const { baseUrl } = modelSettings(settings);
  const elsewhere = ownUrl !== undefined && (!baseUrl || new URL(ownUrl).origin !== new URL(baseUrl).origin);
  return {
    ...settings,
    baseUrl: ownUrl ?? baseUrl,
    model,
    // These describe the workers' model, and may be false of the planner's.
    ...{ contextWindow: undefined, toolCalls: undefined, modelVision: undefined },
    // The workers' keys must never go to another server.
    ...((elsewhere || key) && {
      openaiKey: key,
      openrouterKey: undefined,
      anthropicKey: undefined,
      geminiKey: undefined,
    }),
    ...(elsewhere && { extraHeaders: undefined }),
  };
}

export function plannerNeedsEndpoint(): UsageError {
  return new UsageError(
    "A second model on this machine needs a server of its own. Start the planner's with `gaia model`, and set GAIA_PLANNER_BASE_URL in place of --planner-model.",
  );
}
