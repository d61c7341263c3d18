import { z } from "zod";
import type { AttemptContext } from "../contract/attempt.js";
import { count, optionalText, orNull } from "../contract/parsing.js";
import type { Image } from "../contract/tool.js";
import { lazy } from "../process/waiting.js";
import type { SideModel } from "../settings/side-models.js";
import { base64Of } from "./adapters/shared.js";
import { connectEndpoint } from "./connect.js";
import type { Paid } from "./endpoint/billing.js";
import type { Wire } from "./endpoint/endpoint.js";

// Gemini's own API, for what its OpenAI-compatible one lacks: search and video.

const groundingSchema = z.object({
  webSearchQueries: z.array(z.string()).catch([]),
  groundingChunks: z.array(z.object({ web: orNull(z.object({ uri: z.string(), title: optionalText })) })).catch([]),
});
const candidateSchema = z.object({
  content: orNull(z.object({ parts: z.array(z.object({ text: optionalText, thought: orNull(z.boolean()) })) })),
  groundingMetadata: orNull(groundingSchema),
});
const replySchema = z.object({
  candidates: z.array(candidateSchema).default([]),
  usageMetadata: z.object({
    promptTokenCount: count,
    cachedContentTokenCount: count,
    candidatesTokenCount: count,
    thoughtsTokenCount: count,
    promptTokensDetails: z.array(z.object({ modality: optionalText, tokenCount: count })).catch([]),
  }),
});

export interface GeminiReply extends Paid {
  text: string;
  grounding: z.infer<typeof groundingSchema> | null;
}

export function geminiWire(model: string, parts: object[], tools?: object[]): Wire<GeminiReply> {
  const read = (body: unknown): GeminiReply | undefined => {
    const reply = replySchema.safeParse(body).data;
    if (!reply) return undefined;
    const {
      candidates: [{ content, groundingMetadata: grounding = null } = {}],
      usageMetadata: usage,
    } = reply;
    const reasoning = usage.thoughtsTokenCount ?? 0;
    const completion = (usage.candidatesTokenCount ?? 0) + reasoning;
    const queries = new Set(grounding?.webSearchQueries.filter(Boolean)).size;
    return {
      text: (content?.parts ?? []).map(({ text, thought }) => (thought ? "" : (text ?? ""))).join(""),
      grounding,
      tokens: {
        prompt: usage.promptTokenCount,
        cached: usage.cachedContentTokenCount,
        completion,
        reasoning,
        cost: null,
      },
      extras: {
        // Before Gemini 3, a request's queries are billed as one.
        searches: /gemini-[12]\b/.test(model) ? Math.min(queries, 1) : queries,
        audioTokens: usage.promptTokensDetails.find(({ modality }) => modality === "AUDIO")?.tokenCount,
      },
    };
  };
  const body = Buffer.from(JSON.stringify({ contents: [{ role: "user", parts }], tools }));
  return { route: `/models/${model.replace(/^models\//, "")}:generateContent`, body, read };
}

/** Asks about a recording. `media` is sound or video, and a request holds at most 20 MB, as base64. */
export type Perceiver = (media: Image, question: string, purpose: string, context: AttemptContext) => Promise<string>;

export function openPerceiver({ model, settings }: SideModel): Perceiver {
  const connected = lazy(() => connectEndpoint(settings, { prices: settings.prices }));
  return async (media, question, purpose, context) => {
    const { endpoint } = await connected();
    const wire = geminiWire(model, [
      { inlineData: { mimeType: media.mediaType, data: base64Of(media) } },
      { text: question },
    ]);
    return (await endpoint.send({ purpose, write: () => wire }, context)).text.trim();
  };
}
