import type { ServerResponse } from "node:http";
import { argumentsText } from "../../../core/model/adapters/shared.js";
import { type Json, recordOf, recordsOf, strictJson, stringOf } from "../../../core/text/json.js";
import { sendEvents, sendJson } from "./send.js";
import type { AgentRequest } from "./upstream.js";

// Gemini's own API is relayed as chat completions, which Google serves too, so that its agents run on any model.

export const GEMINI_ROUTE = /^\/models\/[^:]+:(generateContent|streamGenerateContent)$/;

const FINISH_REASONS: Record<string, string> = { length: "MAX_TOKENS", content_filter: "SAFETY" };

/** A stream gets the whole reply as its one event. */
export function fromGemini(body: Json, isStreamed: boolean): AgentRequest {
  const system = textOf(recordsOf(recordOf(body.systemInstruction ?? body.system_instruction).parts));
  const declared = recordsOf(body.tools).flatMap((tool) =>
    recordsOf(tool.functionDeclarations ?? tool.function_declarations),
  );
  const tools = declared.map(({ name, description, parameters, parametersJsonSchema, parameters_json_schema }) => {
    const schema = parametersJsonSchema ?? parameters_json_schema ?? jsonSchemaOf(parameters);
    return { type: "function", function: { name, description, parameters: schema } };
  });
  const { stopSequences, responseMimeType, responseSchema, responseJsonSchema } = recordOf(body.generationConfig);
  const schema = responseJsonSchema ?? jsonSchemaOf(responseSchema);
  const format = schema ? { type: "json_schema", json_schema: { name: "reply", schema } } : { type: "json_object" };
  const { mode } = recordOf(recordOf(body.toolConfig).functionCallingConfig);
  return {
    api: "chat",
    headers: {},
    body: {
      messages: [...(system ? [{ role: "system", content: system }] : []), ...messagesOf(recordsOf(body.contents))],
      ...(tools.length > 0 && { tools, tool_choice: { ANY: "required", NONE: "none" }[stringOf(mode)] }),
      stop: stopSequences,
      response_format: responseMimeType === "application/json" ? format : undefined,
    },
    sendReply(response: ServerResponse, whole: string): void {
      const data = JSON.stringify(geminiReply(recordOf(strictJson(whole))));
      if (isStreamed) {
        sendEvents(response, [{ data }]);
        response.end();
      } else sendJson(response, 200, data);
    },
  };
}

/** Gemini's calls need no ids: results follow them in order. */
function messagesOf(contents: Json[]): Json[] {
  const unanswered: string[] = [];
  return contents.flatMap(({ role, parts: given }, turn): Json[] => {
    const parts = recordsOf(given);
    if (role === "model") {
      const calls = parts.flatMap(({ functionCall, thoughtSignature }, at) => {
        if (!functionCall) return [];
        const { id = `call_${turn}_${at}`, name, args = {} } = recordOf(functionCall);
        unanswered.push(String(id));
        const extra_content = thoughtSignature ? { google: { thought_signature: thoughtSignature } } : undefined;
        return { id, type: "function", function: { name, arguments: argumentsText(args) }, extra_content };
      });
      return [{ role: "assistant", content: textOf(parts) || null, ...(calls.length > 0 && { tool_calls: calls }) }];
    }
    const results = parts.flatMap(({ functionResponse }) => {
      if (!functionResponse) return [];
      const [{ id, response }, next] = [recordOf(functionResponse), unanswered.shift()];
      return { role: "tool", tool_call_id: id ?? next, content: JSON.stringify(response ?? {}) };
    });
    const images = parts.flatMap(({ inlineData }) => {
      const { mimeType, data } = recordOf(inlineData);
      return data ? { type: "image_url", image_url: { url: `data:${mimeType};base64,${data}` } } : [];
    });
    const text = textOf(parts);
    const content = images.length > 0 ? [{ type: "text", text }, ...images] : text;
    return content ? [...results, { role: "user", content }] : results;
  });
}

function textOf(parts: Json[]): string {
  return parts.flatMap(({ text, thought }) => (typeof text === "string" && !thought ? text : [])).join("\n");
}

/** Gemini's own schemas spell their types in capitals. */
function jsonSchemaOf(schema: unknown): unknown {
  const lowered = (key: string, value: unknown): unknown =>
    key === "type" && typeof value === "string" ? value.toLowerCase() : value;
  return schema === undefined ? undefined : JSON.parse(JSON.stringify(schema, lowered));
}

function geminiReply({ choices, usage, model }: Json): Json {
  const [{ message, finish_reason } = {}] = recordsOf(choices);
  const { content, tool_calls } = recordOf(message);
  const calls = recordsOf(tool_calls).map(({ id, function: called, extra_content }) => {
    const { name, arguments: given } = recordOf(called);
    const thoughtSignature = recordOf(recordOf(extra_content).google).thought_signature;
    return { functionCall: { id, name, args: strictJson(stringOf(given)) ?? {} }, thoughtSignature };
  });
  const { prompt_tokens: prompt, completion_tokens: completion, total_tokens: total } = recordOf(usage);
  const parts = [...(content ? [{ text: content }] : []), ...calls];
  const finishReason = FINISH_REASONS[stringOf(finish_reason)] ?? "STOP";
  return {
    candidates: [{ index: 0, content: { role: "model", parts }, finishReason }],
    usageMetadata: { promptTokenCount: prompt, candidatesTokenCount: completion, totalTokenCount: total },
    modelVersion: model,
  };
}
