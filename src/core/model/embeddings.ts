import { z } from "zod";
import { codeOf, GaiaError, messageOf } from "../contract/errors.js";
import { patientFetch } from "../net/http.js";
import type { Host } from "../settings/host.js";
import type { EmbeddingSettings } from "../settings/memory.js";
import { publicUrl, redactor } from "../settings/secrets.js";
import { oneLine } from "../text/terminal-text.js";

/** One vector for each text, in order and all of one length. */
export type Embed = (texts: string[], signal: AbortSignal) => Promise<number[][]>;

const TIMEOUT_SECONDS = 20;
const PAUSE_SECONDS = 60;

const replySchema = z.object({
  data: z.array(z.object({ index: z.number().optional(), embedding: z.array(z.number()).min(1) })),
});

/** An OpenAI-compatible `/embeddings`. After a failure it fails at once for a while, so that no task waits twice. */
export function embedder({ baseUrl, model, apiKey }: EmbeddingSettings, host: Host): Embed {
  const fetch = patientFetch(host);
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  let failure: { error: GaiaError; until: number } | undefined;

  return async (texts, signal) => {
    if (failure && Date.now() < failure.until) throw failure.error;
    const overdue = new AbortController();
    const timer = setTimeout(
      () => overdue.abort(new Error(`no answer in ${TIMEOUT_SECONDS} s`)),
      TIMEOUT_SECONDS * 1000,
    );
    try {
      const body = JSON.stringify({ model, input: texts, encoding_format: "float" });
      const request = { method: "POST", headers, body, signal: AbortSignal.any([signal, overdue.signal]) };
      return await vectorsOf(await fetch(`${baseUrl}/embeddings`, request), texts.length);
    } catch (cause) {
      signal.throwIfAborted();
      const said = oneLine(redactor(host)(codeOf(cause) ?? messageOf(cause)), 200);
      const error = new GaiaError(`The embedding endpoint ${publicUrl(baseUrl)} failed: ${said}`);
      failure = { error, until: Date.now() + PAUSE_SECONDS * 1000 };
      throw error;
    } finally {
      clearTimeout(timer);
    }
  };
}

async function vectorsOf(response: Response, count: number): Promise<number[][]> {
  if (!response.ok) throw new Error(`HTTP ${response.status} ${await response.text()}`);
  const data = replySchema.safeParse(await response.json().catch(() => null)).data?.data ?? [];
  const vectors = data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding);
  if (vectors.length !== count || vectors.some(({ length }) => length !== vectors[0]?.length)) {
    throw new Error("its reply is not one vector for each text");
  }
  return vectors;
}
