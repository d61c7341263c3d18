import { GaiaError, messageOf } from "../contract/errors.js";
import type { Image, ToolContext } from "../contract/tool.js";
import type { SideModel } from "../settings/documents.js";
import type { Host } from "../settings/host.js";
import { publicUrl, redactor } from "../settings/secrets.js";
import { openClient } from "./client.js";

export type Vision = (images: Image[], question: string, context: ToolContext) => Promise<string>;

const waitMilliseconds = 180_000;

/** A model that looks at images on behalf of a main model that cannot. */
export function openVision(side: SideModel, host: Host): Vision {
  const client = openClient(side, host, 2);
  return async (images, question, { signal, emit }) => {
    const parts = images.map(({ mediaType, bytes }) => ({
      type: "image_url" as const,
      image_url: { url: `data:${mediaType};base64,${Buffer.from(bytes).toString("base64")}` },
    }));
    try {
      const { choices, usage } = await client.chat.completions.create(
        { model: side.model, messages: [{ role: "user", content: [...parts, { type: "text", text: question }] }] },
        { signal, timeout: waitMilliseconds },
      );
      const used = usage ? `, for ${usage.prompt_tokens} prompt and ${usage.completion_tokens} completion tokens` : "";
      emit({ type: "note", kind: "info", text: `The vision model ${side.model} was asked${used}.` });
      const answer = choices?.[0]?.message?.content?.trim();
      if (!answer) throw new Error("its reply was empty");
      return answer;
    } catch (error) {
      signal.throwIfAborted();
      const cause = redactor(host)(messageOf(error)).slice(0, 300);
      throw new GaiaError(`The vision model ${side.model} at ${publicUrl(side.baseUrl)} failed: ${cause}`);
    }
  };
}
