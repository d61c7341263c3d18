import type { Tokens } from "../contract/trace.js";

export interface CatalogEntry {
  window: number | undefined;
  /** US dollars. Null when the catalogue has no price for what was used. */
  cost(tokens: Tokens, audioSeconds?: number): number | null;
}

/** A model's window and prices from the offline data of genai-prices. */
export async function lookUpModel(name: string, baseUrl: string): Promise<CatalogEntry | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  // A gateway names a model after its provider, as in `anthropic/claude-sonnet-4.5` or `models/gemini-2.5-pro`.
  const bare = name.slice(name.lastIndexOf("/") + 1);
  const provider = name.includes("/") ? [{ id: name, options: { providerId: "openrouter" } }] : [];
  const ways = [{ id: name, options: { providerApiUrl: baseUrl } }, { id: bare, options: {} }, ...provider];
  const way = ways.find(({ id, options }) => calcPrice({}, id, options));
  const found = way && calcPrice({}, way.id, way.options);
  if (!way || !found) return undefined;
  const isByTheHour = "input_audio_hours" in found.model_price;
  return {
    window: found.model.context_window ?? undefined,
    cost(tokens, audioSeconds): number | null {
      const byTime =
        audioSeconds === undefined ? undefined : { audio_seconds: audioSeconds, input_audio_seconds: audioSeconds };
      const usage = isByTheHour ? byTime : usageOf(tokens, audioSeconds !== undefined);
      try {
        return (usage && calcPrice(usage, way.id, way.options)?.total_price) ?? null;
      } catch {
        // It refuses counts that do not fit a model's way of billing. That must not lose the reply.
        return null;
      }
    },
  };
}

/** The library throws where the parts of a count exceed the whole, as some gateways report them. */
function usageOf(
  { prompt, cached, cache_write, completion }: Tokens,
  isAudio: boolean,
): Record<string, number> | undefined {
  if (prompt === null) return undefined;
  const read = Math.min(cached ?? 0, prompt);
  return {
    input_tokens: prompt,
    ...(isAudio
      ? { input_audio_tokens: prompt }
      : { cache_read_tokens: read, cache_write_tokens: Math.min(cache_write ?? 0, prompt - read) }),
    output_tokens: completion ?? 0,
  };
}
