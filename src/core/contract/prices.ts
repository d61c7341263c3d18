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
