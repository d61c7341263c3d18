import { GaiaError, messageOf } from "../contract/errors.js";
import type { Model } from "../contract/model.js";
import type { Image, ToolContext } from "../contract/tool.js";
import { Scope } from "../process/waiting.js";
import type { SideModel } from "../settings/side-models.js";
import { connectModel } from "./connect.js";

export type Vision = (images: Image[], question: string, context: ToolContext) => Promise<string>;

const TIMEOUT_SECONDS = 180;

/** A model that looks at images on behalf of a main model that cannot. */
export function openVision({ model: name, settings }: SideModel): Vision {
  const keyName = settings.visionBaseUrl && "GAIA_VISION_API_KEY";
  let model: Model | undefined;
  return async (images, question, { signal, emit }) => {
    const scope = new Scope(signal).abortAfter(TIMEOUT_SECONDS, new Error(`no answer in ${TIMEOUT_SECONDS} s`));
    const started = performance.now();
    try {
      model ??= await connectModel(settings, { prices: settings.prices, keyName });
      const messages = [{ role: "user" as const, text: question, images }];
      const { text, tokens } = await model.reply({ messages, tools: [], signal: scope.signal, emit });
      const seconds = (performance.now() - started) / 1000;
      emit({ type: "model", purpose: "vision", model: name, step: 0, seconds, text, calls: [], tokens });
      if (!text) throw new Error("its reply was empty");
      return text;
    } catch (error) {
      signal.throwIfAborted();
      throw new GaiaError(`The vision model ${name} failed: ${messageOf(error)}`);
    } finally {
      scope.end();
    }
  };
}
