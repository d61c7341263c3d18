import { z } from "zod";

const price = z.number().nonnegative();

/** US dollars per million tokens. Cached prompt tokens cost the prompt's price unless `cached` is given. */
export const pricesSchema = z.strictObject({ prompt: price, completion: price, cached: price.optional() });
export type Prices = z.infer<typeof pricesSchema>;

export function costOf(
  tokens: { prompt: number | null; cached: number | null; completion: number | null },
  prices: Prices | undefined,
): number | null {
  if (!prices || tokens.prompt === null) return null;
  const cached = Math.min(tokens.cached ?? 0, tokens.prompt);
  const prompt = (tokens.prompt - cached) * prices.prompt + cached * (prices.cached ?? prices.prompt);
  return (prompt + (tokens.completion ?? 0) * prices.completion) / 1e6;
}
