import { z } from "zod";

/** A refusal in llama-server's form. `details` become further fields of the error. */
export class RequestError extends Error {
  constructor(
    message: string,
    readonly status = 400,
    readonly type = "invalid_request_error",
    readonly details: Record<string, number> = {},
  ) {
    super(message);
  }
}

const textParts = z
  .array(z.object({ type: z.literal("text"), text: z.string() }))
  .transform((parts) => parts.map(({ text }) => text).join("\n"));

const message = z.object({
  role: z
    .enum(["system", "developer", "user", "assistant", "tool"])
    .transform((role) => (role === "developer" ? "system" : role)),
  content: z
    .union([z.string(), textParts], { error: "this model reads only text" })
    .nullish()
    .transform((text) => text ?? ""),
});
export type Message = z.infer<typeof message>;

/** The schema that binds the reply, or undefined for free text. */
const responseFormat = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text") }).transform(() => undefined),
  z
    .object({ type: z.literal("json_object"), schema: z.unknown().optional() })
    .transform(({ schema }) => schema ?? { type: "object" }),
  z
    .object({ type: z.literal("json_schema"), json_schema: z.object({ schema: z.looseObject({}) }) })
    .transform(({ json_schema }) => json_schema.schema),
]);

const chatRequest = z.object({
  messages: z.array(message).min(1),
  response_format: responseFormat.nullish(),
  temperature: z.number().min(0).nullish(),
  top_p: z.number().min(0).max(1).nullish(),
  top_k: z.int().nullish(),
  seed: z.int().nullish(),
  max_tokens: z.int().min(-1).nullish(),
  max_completion_tokens: z.int().min(-1).nullish(),
  stop: z.union([z.string().transform((text) => [text]), z.array(z.string()).max(64)]).nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  chat_template_kwargs: z.record(z.string(), z.unknown()).nullish(),
  n: z.literal(1, "only one choice is written").nullish(),
  // Dropping tools in silence would leave the model to guess, and the caller none the wiser.
  tools: z
    .array(z.unknown())
    .max(0, "this server has no native tool calls. Bind the reply with response_format (gaia: --tool-calls schema)")
    .nullish(),
});
export type ChatRequest = z.infer<typeof chatRequest>;

export function parseChatRequest(body: unknown): ChatRequest {
  const { data, error } = chatRequest.safeParse(body);
  if (!error) return data;
  const problems = error.issues.slice(0, 3).map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  throw new RequestError(`${problems.join("; ")}.`);
}
