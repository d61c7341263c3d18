import { z } from "zod";
import type { Facts } from "../contract/profile.js";
import type { Message, ModelRequest } from "./model.js";

/** The same request for OpenAI's `/v1/responses`. Nothing is stored there, so reasoning travels back encrypted. */
export function responsesBody(model: string, request: ModelRequest, sampling: Facts): Record<string, unknown> {
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: "function",
    name,
    description,
    parameters,
    strict: false,
  }));
  return {
    model,
    input: request.messages.flatMap(inputItems),
    ...(tools.length > 0 && { tools, tool_choice: request.answerNow ? "none" : "auto" }),
    reasoning: { effort: sampling.reasoning_effort },
    temperature: sampling.temperature,
    top_p: sampling.top_p,
    max_output_tokens: sampling.max_completion_tokens ?? sampling.max_tokens,
    store: false,
    include: ["reasoning.encrypted_content"],
  };
}

function inputItems(message: Message): unknown[] {
  if (message.role === "tool")
    return [{ type: "function_call_output", call_id: message.tool_call_id, output: message.content }];
  if (message.role === "assistant") return Array.isArray(message.response_items) ? message.response_items : [message];
  if (typeof message.content === "string") return [message];
  const content = message.content.map((part) =>
    part.type === "text"
      ? { type: "input_text", text: part.text }
      : { type: "input_image", image_url: part.image_url.url },
  );
  return [{ role: "user", content }];
}

const texts = z.array(z.looseObject({ text: z.string().optional() })).optional();
const responseSchema = z.object({
  status: z.string().optional(),
  output: z.array(z.looseObject({ type: z.string(), content: texts, summary: texts })),
  usage: z.looseObject({}).nullish(),
});

/** A response as a chat completion, whose message keeps the items that the next request must repeat. */
export function asCompletion(body: unknown): unknown {
  const response = responseSchema.safeParse(body).data;
  if (!response) return undefined;
  const items = (type: string): typeof response.output => response.output.filter((item) => item.type === type);
  const joined = (parts: z.infer<typeof texts>[]): string =>
    parts
      .flatMap((list) => list ?? [])
      .map((part) => part.text ?? "")
      .join("\n");
  const message = {
    content: joined(items("message").map((item) => item.content)),
    reasoning: joined(items("reasoning").map((item) => item.summary)),
    tool_calls: items("function_call").map((item) => ({
      id: item.call_id,
      function: { name: item.name, arguments: item.arguments },
    })),
    response_items: response.output,
  };
  return {
    choices: [{ message, finish_reason: response.status === "incomplete" ? "length" : "stop" }],
    usage: {
      prompt_tokens: response.usage?.input_tokens,
      completion_tokens: response.usage?.output_tokens,
      prompt_tokens_details: response.usage?.input_tokens_details,
    },
  };
}
