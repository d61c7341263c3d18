import { z } from "zod";
import { within } from "../attempt/context.js";
import type { AttemptContext } from "../contract/attempt.js";
import { GaiaError, messageOf } from "../contract/errors.js";
import { NO_TOKENS } from "../contract/model.js";
import { count, dollars, lenient } from "../contract/parsing.js";
import type { Host } from "../settings/host.js";
import type { EmbeddingSettings } from "../settings/memory.js";
import { oneLine } from "../text/terminal-text.js";
import type { Paid } from "./endpoint/billing.js";
import { lookUpModel } from "./endpoint/catalog.js";
import { Endpoint, type EndpointRequest } from "./endpoint/endpoint.js";

/** One vector for each text, in order and all of one length. */
export type Embed = (texts: string[], context: AttemptContext) => Promise<number[][]>;

const TIMEOUT_SECONDS = 20;
const PAUSE_SECONDS = 60;

const replySchema = z.object({
  data: z.array(z.object({ index: z.number().optional(), embedding: z.array(z.number()).min(1) })),
  usage: lenient(z.object({ prompt_tokens: count, cost: dollars })),
});

/** An OpenAI-compatible `/embeddings`. After a failure it fails at once for a while, so that no task waits twice. */
export function embedder({ baseUrl, model, apiKey, prices }: EmbeddingSettings, host: Host): Embed {
  const requestFor = (texts: string[]): EndpointRequest<Paid & { vectors: number[][] }> => ({
    purpose: "embedding",
    write: () => ({
      route: "/embeddings",
      body: Buffer.from(JSON.stringify({ model, input: texts, encoding_format: "float" })),
      read(body) {
        const { data = [], usage } = replySchema.safeParse(body).data ?? {};
        const vectors = data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding);
        return { vectors, tokens: { ...NO_TOKENS, prompt: usage?.prompt_tokens ?? null, cost: usage?.cost ?? null } };
      },
    }),
    flawIn: ({ vectors }) =>
      vectors.length === texts.length && vectors.every(({ length }) => length === vectors[0]?.length)
        ? undefined
        : { kind: "refused", said: "its reply is not one vector for each text" },
  });
  const endpoint = new Endpoint({
    address: { baseUrl, apiKey, keyName: "GAIA_EMBEDDING_API_KEY", prefix: "GAIA_EMBEDDING_", headers: {}, query: {} },
    host,
    model: model ?? "the embedding model",
    priceSetting: "GAIA_EMBEDDING_PRICES",
    given: prices,
    catalog: model ? lookUpModel(model, baseUrl) : undefined,
    check: () => requestFor(["OK"]),
  });
  let failure: { error: GaiaError; until: number } | undefined;

  return async (texts, context) => {
    if (failure && Date.now() < failure.until) throw failure.error;
    try {
      return (await within(context, TIMEOUT_SECONDS, (limited) => endpoint.send(requestFor(texts), limited))).vectors;
    } catch (cause) {
      context.signal.throwIfAborted();
      const error = new GaiaError(`The embedding endpoint failed: ${oneLine(messageOf(cause), 300)}`);
      failure = { error, until: Date.now() + PAUSE_SECONDS * 1000 };
      throw error;
    }
  };
}
