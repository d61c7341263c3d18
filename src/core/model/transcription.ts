import OpenAI, { APIError } from "openai";
import { z } from "zod";
import { GaiaError, messageOf } from "../contract/errors.js";
import type { Emit } from "../contract/trace.js";
import { patientFetch } from "../net/http.js";
import { modelSettings, providerAt } from "../settings/model.js";
import { publicUrl, redactor } from "../settings/secrets.js";
import type { SideModel } from "../settings/side-models.js";
import { openAiOptions } from "./adapters/openai-client.js";
import { count, dollars } from "./adapters/shared.js";
import type { CatalogEntry } from "./catalog.js";
import { probeEndpoint } from "./probe.js";

export interface Transcription {
  text: string;
  /** In seconds, where the endpoint gives times. */
  segments?: { start: number; end: number; text: string }[] | undefined;
}

/** `extension` is how endpoints tell the audio's format. `emit` gets the call and its cost. */
export type Transcriber = (
  audio: Uint8Array,
  extension: string,
  signal: AbortSignal,
  emit?: Emit,
) => Promise<Transcription>;

const seconds = z.coerce.number().positive().optional().catch(undefined);
const replySchema = z.object({
  text: z.string(),
  segments: z
    .array(z.object({ start: z.number(), end: z.number(), text: z.string() }))
    .optional()
    .catch(undefined),
  duration: seconds,
  usage: z.object({ seconds, input_tokens: count, output_tokens: count, cost: dollars }).optional().catch(undefined),
});
const TIMEOUT_MS = 600_000;

export function openTranscriber({ model, baseUrl, settings }: SideModel): Transcriber {
  const { host } = settings;
  const endpoint = { ...modelSettings(settings), baseUrl };
  const client = new OpenAI({
    ...openAiOptions(endpoint),
    fetch: patientFetch(host),
    maxRetries: 2,
    timeout: TIMEOUT_MS,
  });
  let catalog: Promise<CatalogEntry | undefined> | undefined;
  let givesTimes = true;

  async function send(file: File, withTimes: boolean, signal: AbortSignal): Promise<z.infer<typeof replySchema>> {
    try {
      const reply = await client.post("/audio/transcriptions", { ...(await formOf(model, file, withTimes)), signal });
      givesTimes &&= withTimes;
      const parsed = replySchema.safeParse(typeof reply === "string" ? { text: reply } : reply);
      if (!parsed.success) throw new Error("its reply holds no text");
      return parsed.data;
    } catch (error) {
      if (withTimes && error instanceof APIError && [400, 422].includes(error.status)) return send(file, false, signal);
      signal.throwIfAborted();
      const cause = redactor(host)(messageOf(error)).slice(0, 300);
      throw new GaiaError(`Transcription by ${model} at ${publicUrl(baseUrl)} failed: ${cause}`);
    }
  }

  return async (audio, extension, signal, emit) => {
    const started = performance.now();
    const file = new File([new Uint8Array(audio)], `audio.${extension}`);
    const { text, segments, duration, usage } = await send(file, givesTimes, signal);
    const call = { purpose: "transcription", model, step: 0, seconds: (performance.now() - started) / 1000 };
    // A server that neither is a provider's nor reports usage bills nothing, whatever it calls its model.
    if (usage || providerAt(baseUrl))
      catalog ??= probeEndpoint(endpoint, host).then(
        (probed) => probed.catalog,
        () => undefined,
      );
    const used = {
      prompt: usage?.input_tokens ?? null,
      cached: null,
      completion: usage?.output_tokens ?? null,
      cost: null,
    };
    const cost = usage?.cost ?? (await catalog)?.cost(used, usage?.seconds ?? duration ?? wavSeconds(audio)) ?? null;
    emit?.({ type: "model", ...call, text: text.trim(), calls: [], tokens: { ...used, cost } });
    return { text: text.trim(), segments };
  };
}

/** The fetch of the undici package does not know Node's own FormData, so the form is encoded here. */
async function formOf(
  model: string,
  file: File,
  withTimes: boolean,
): Promise<{ body: Uint8Array; headers: Record<string, string | null> }> {
  const form = new FormData();
  form.set("model", model);
  if (withTimes) form.set("response_format", "verbose_json");
  form.set("file", file);
  const encoded = new Response(form);
  const headers = { "content-type": encoded.headers.get("content-type") };
  return { headers, body: new Uint8Array(await encoded.arrayBuffer()) };
}

function wavSeconds(audio: Uint8Array): number | undefined {
  const header = Buffer.from(audio.subarray(0, 44));
  const bytesPerSecond =
    header.length === 44 && header.toString("latin1", 8, 16) === "WAVEfmt " && header.readUInt32LE(28);
  return bytesPerSecond ? (audio.length - 44) / bytesPerSecond : undefined;
}
