import type { Model, ModelReply } from "../contract/model.js";
import { costOf, type Prices } from "../contract/prices.js";
import type { Tokens } from "../contract/trace.js";
import type { CatalogEntry } from "./catalog.js";

/** In the order in which they count. What the endpoint says a call cost comes after `given`. */
export interface PriceSources {
  /** By the user, for this model. */
  given?: Prices | undefined;
  /** In the endpoint's list of models. */
  listed?: Prices | undefined;
  catalog?: CatalogEntry | undefined;
  fallback?: Prices | undefined;
}

/** Gives each reply its cost, where any source has a price. */
export function withPricing(model: Model, sources: PriceSources): Model {
  return {
    info: model.info,
    async reply(request): Promise<ModelReply> {
      const reply = await model.reply(request);
      return { ...reply, tokens: { ...reply.tokens, cost: priceOf(reply.tokens, sources) } };
    },
  };
}

export function priceOf(tokens: Tokens, { given, listed, catalog, fallback }: PriceSources): number | null {
  return (
    costOf(tokens, given) ?? tokens.cost ?? costOf(tokens, listed) ?? catalog?.cost(tokens) ?? costOf(tokens, fallback)
  );
}
