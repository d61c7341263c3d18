import { z } from "zod";
import { GaiaError, messageOf } from "../contract/errors.js";
import type { SideModel } from "../settings/documents.js";
import type { Host } from "../settings/host.js";
import { publicUrl, redactor } from "../settings/secrets.js";
import { openClient } from "./client.js";

/** `extension` is how endpoints tell the audio's format. */
export type Transcriber = (audio: Uint8Array, extension: string, signal: AbortSignal) => Promise<string>;

const replySchema = z.union([z.object({ text: z.string() }).transform(({ text }) => text), z.string()]);
const waitMilliseconds = 600_000;

export function openTranscriber(side: SideModel, host: Host): Transcriber {
  const client = openClient(side, host, 2);
  return async (audio, extension, signal) => {
    const form = new FormData();
    form.set("model", side.model);
    form.set("file", new Blob([new Uint8Array(audio)]), `audio.${extension}`);
    // The fetch of the undici package does not know Node's own FormData, so the form is encoded here.
    const encoded = new Response(form);
    const headers = { "content-type": encoded.headers.get("content-type") };
    const body = new Uint8Array(await encoded.arrayBuffer());
    try {
      const reply = await client.post("/audio/transcriptions", { body, headers, signal, timeout: waitMilliseconds });
      const text = replySchema.safeParse(reply).data;
      if (text === undefined) throw new Error("its reply holds no text");
      return text.trim();
    } catch (error) {
      signal.throwIfAborted();
      const cause = redactor(host)(messageOf(error)).slice(0, 300);
      throw new GaiaError(`Transcription by ${side.model} at ${publicUrl(side.baseUrl)} failed: ${cause}`);
    }
  };
}
