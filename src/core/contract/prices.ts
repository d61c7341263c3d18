import { z } from "zod";

const price = z.number().nonnegative();

/** US dollars per million tokens. Tokens read from or written to the cache cost the prompt's price unless given. */
export const pricesSchema = z.strictObject({
  prompt: price,
  completion: price,
  cached: price.optional(),
  cacheWrite: price.optional(),
});
export type Prices = z.infer<typeof pricesSchema>;

export function costOf(
  tokens: { prompt: number | null; cached: number | null; completion: number | null; cache_write?: number | null },
  prices: Prices | undefined,
): number | null {
  if (!prices || tokens.prompt === null) return null;
  const cached = Math.min(tokens.cached ?? 0, tokens.prompt);
  const written = Math.min(tokens.cache_write ?? 0, tokens.prompt - cached);
  const prompt =
    (tokens.prompt - cached - written) * prices.prompt +
    cached * (prices.cached ?? prices.prompt) +
    written * (prices.cacheWrite ?? prices.prompt);
  return (prompt + (tokens.completion ?? 0) * prices.completion) / 1e6;
}

/** What a reply says of its bill, beside its tokens. */
export interface BilledExtras {
  /** Such as `flex` or `priority`. */
  serviceTier?: string | null | undefined;
  /** The part of the cache writes that is kept for an hour. */
  longCacheWrite?: number | null | undefined;
  /** Searches that the provider ran. */
  searches?: number | null | undefined;
  audioSeconds?: number | undefined;
  /** The part of the prompt that was sound. */
  audioTokens?: number | null | undefined;
  /** Anthropic's names for options that multiply the price, such as `fast`. */
  options?: (string | null | undefined)[];
}
