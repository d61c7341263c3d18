import { within } from "../attempt/context.js";
import { GaiaError, messageOf } from "../contract/errors.js";
import type { Image, ToolContext } from "../contract/tool.js";
import { lazy } from "../process/waiting.js";
import type { SideModel } from "../settings/side-models.js";
import { connectModel } from "./connect.js";

export type Vision = (images: Image[], question: string, context: ToolContext) => Promise<string>;

const TIMEOUT_SECONDS = 180;

/** A model that looks at images on behalf of a main model that cannot. */
export function openVision({ model: name, settings }: SideModel): Vision {
  const keyName = settings.visionBaseUrl && "GAIA_VISION_API_KEY";
  const options = { prices: settings.visionPrices ?? settings.prices, priceSetting: "GAIA_VISION_PRICES", keyName };
  const connected = lazy(() => connectModel(settings, options));
  return async (images, question, context) => {
    try {
      const messages = [{ role: "user" as const, text: question, images }];
      const { text } = await within(context, TIMEOUT_SECONDS, async (limited) =>
        (await connected()).reply({ messages, tools: [], purpose: "vision" }, limited),
      );
      if (!text) throw new Error("its reply was empty");
      return text;
    } catch (error) {
      context.abandon(error);
      context.signal.throwIfAborted();
      throw new GaiaError(`The vision model ${name} failed: ${messageOf(error)}`);
    }
  };
}
