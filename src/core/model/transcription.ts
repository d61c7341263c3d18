import { z } from "zod";
import { within } from "../attempt/context.js";
import type { AttemptContext } from "../contract/attempt.js";
import { GaiaError, messageOf } from "../contract/errors.js";
import { count, dollars, lenient } from "../contract/parsing.js";
import { modelSettings, providerAt } from "../settings/model.js";
import type { SideModel } from "../settings/side-models.js";
import type { Paid } from "./endpoint/billing.js";
import { lookUpModel } from "./endpoint/catalog.js";
import { Endpoint, type EndpointRequest } from "./endpoint/endpoint.js";

export interface Transcription {
  text: string;
  /** In seconds, where the endpoint gives times. */
  segments?: { start: number; end: number; text: string }[] | undefined;
}

/** `extension` is how endpoints tell the audio's format. */
export type Transcriber = (audio: Uint8Array, extension: string, context: AttemptContext) => Promise<Transcription>;

const seconds = lenient(z.coerce.number().positive());
const replySchema = z.object({
  text: z.string(),
  segments: lenient(z.array(z.object({ start: z.number(), end: z.number(), text: z.string() }))),
  duration: seconds,
  usage: lenient(z.object({ seconds, input_tokens: count, output_tokens: count, cost: dollars })),
});
const TIMEOUT_SECONDS = 600;
/** OpenAI's newer models give only `json` or `text`. */
const GIVES_NO_TIMES = /^gpt-.*transcribe/;

export function openTranscriber({ model, baseUrl, settings }: SideModel): Transcriber {
  const address = { ...modelSettings(settings), baseUrl };
  let givesTimes = !GIVES_NO_TIMES.test(model);
  let latest: EndpointRequest<Paid> | undefined;
  const endpoint = new Endpoint({
    address: {
      ...address,
      prefix: "GAIA_TRANSCRIPTION_",
      keyName: settings.transcriptionBaseUrl ? "GAIA_TRANSCRIPTION_API_KEY" : address.keyName,
    },
    host: settings.host,
    model,
    priceSetting: "GAIA_TRANSCRIPTION_PRICE",
    givenPerMinute: settings.transcriptionPrice,
    catalog: lookUpModel(model, baseUrl),
    isSlow: true,
    // No audio is sure to suit every endpoint, so the latest serves.
    check: () => latest as EndpointRequest<Paid>,
  });

  async function requestFor(audio: Uint8Array, extension: string): Promise<EndpointRequest<Paid & Transcription>> {
    const file = new File([new Uint8Array(audio)], `audio.${extension}`);
    const forms = [...(givesTimes ? [await formOf(model, file, true)] : []), await formOf(model, file, false)];
    const read = (body: unknown): (Paid & Transcription) | undefined => {
      const reply = replySchema.safeParse(typeof body === "string" ? { text: body } : body).data;
      if (!reply) return undefined;
      givesTimes &&= forms.length > 1;
      const { text, segments, duration, usage } = reply;
      // A server that neither is a provider's nor reports usage bills nothing, whatever it calls its model.
      const isBilled = usage || providerAt(baseUrl) || settings.transcriptionPrice !== undefined;
      const audioSeconds = isBilled ? (usage?.seconds ?? duration ?? wavSeconds(audio)) : undefined;
      const [prompt = null, completion = null, cost = null] = [usage?.input_tokens, usage?.output_tokens, usage?.cost];
      return {
        text: text.trim(),
        segments,
        tokens: { prompt, cached: null, completion, cost },
        extras: { audioSeconds },
      };
    };
    return {
      purpose: "transcription",
      write: () => ({ route: "/audio/transcriptions", ...(forms[0] as Form), read }),
      adapt: ({ detail }) => [400, 422].includes(detail.status ?? 0) && forms.length > 1 && Boolean(forms.shift()),
    };
  }

  return async (audio, extension, context) => {
    const request = await requestFor(audio, extension);
    latest = request;
    return within(context, TIMEOUT_SECONDS, (limited) => endpoint.send(request, limited)).catch((error: unknown) => {
      context.signal.throwIfAborted();
      throw new GaiaError(`Transcription by ${model} failed: ${messageOf(error)}`);
    });
  };
}

interface Form {
  body: Uint8Array;
  headers: Record<string, string>;
}

async function formOf(model: string, file: File, withTimes: boolean): Promise<Form> {
  const form = new FormData();
  form.set("model", model);
  if (withTimes) form.set("response_format", "verbose_json");
  form.set("file", file);
  const encoded = new Response(form);
  return { headers: Object.fromEntries(encoded.headers), body: new Uint8Array(await encoded.arrayBuffer()) };
}

function wavSeconds(audio: Uint8Array): number | undefined {
  const header = Buffer.from(audio.subarray(0, 44));
  const bytesPerSecond =
    header.length === 44 && header.toString("latin1", 8, 16) === "WAVEfmt " && header.readUInt32LE(28);
  return bytesPerSecond ? (audio.length - 44) / bytesPerSecond : undefined;
}
