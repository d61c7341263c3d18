import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { connectMeter } from "../../../../src/purple/wrap/meter/meter.js";
import { attemptContext, impatient } from "../../../support/attempt.js";
import { serve } from "../../../support/http.js";
import { purpleOf } from "../../../support/settings.js";

export const REAL_KEY = "sk-real-0123456789abcdef";

/** A reply is `{text}` or `{call: [name, input]}`. Each format gives it whole, and as the events of a stream. */
const formats = {
  "/v1/chat/completions"({ text = null, call }, request) {
    const tool = call && {
      id: "call_1",
      type: "function",
      function: { name: call[0], arguments: JSON.stringify(call[1]) },
    };
    const usage = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 40 } };
    const finish_reason = call ? "tool_calls" : "stop";
    const chunk = (delta, finish_reason = null) => ({ id: "c", choices: [{ index: 0, delta, finish_reason }] });
    const deltas = call
      ? [
          { tool_calls: [{ ...tool, index: 0, function: { name: call[0], arguments: "" } }] },
          ...halves(tool.function.arguments).map((piece) => ({
            tool_calls: [{ index: 0, function: { arguments: piece } }],
          })),
        ]
      : halves(text).map((content) => ({ content }));
    const message = { role: "assistant", content: text, tool_calls: tool && [tool] };
    return {
      whole: { id: "c", choices: [{ index: 0, message, finish_reason }], usage },
      events: [
        ...[{ role: "assistant" }, ...deltas].map((delta) => chunk(delta)),
        chunk({}, finish_reason),
        ...(request.stream_options?.include_usage ? [{ id: "c", choices: [], usage }] : []),
        "[DONE]",
      ],
    };
  },
  "/v1/responses"({ text, call, id = "call_1" }) {
    const item = call
      ? {
          type: "function_call",
          id: "fc_1",
          call_id: id,
          name: call[0],
          namespace: call[2],
          arguments: JSON.stringify(call[1]),
        }
      : { type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] };
    const usage = {
      input_tokens: 100,
      output_tokens: 10,
      total_tokens: 110,
      input_tokens_details: { cached_tokens: 40 },
    };
    const whole = { id: "resp_1", object: "response", status: "completed", output: [item], usage };
    return {
      whole,
      events: [
        { type: "response.created", response: { ...whole, status: "in_progress", output: [], usage: null } },
        { type: "response.output_item.added", output_index: 0, item },
        { type: "response.output_item.done", output_index: 0, item },
        { type: "response.completed", response: whole },
      ],
    };
  },
  "/v1/messages"({ text, call, id = "call_1" }) {
    const block = call ? { type: "tool_use", id, name: call[0], input: call[1] } : { type: "text", text };
    const usage = { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 10 };
    const stop_reason = call ? "tool_use" : "end_turn";
    const whole = { id: `m_${id}`, type: "message", role: "assistant", content: [block], stop_reason, usage };
    const deltas = call
      ? halves(JSON.stringify(call[1])).map((partial_json) => ({ type: "input_json_delta", partial_json }))
      : halves(text).map((text) => ({ type: "text_delta", text }));
    return {
      whole,
      events: [
        { type: "message_start", message: { ...whole, content: [], usage: { ...usage, output_tokens: 1 } } },
        {
          type: "content_block_start",
          index: 0,
          content_block: { ...block, ...(call ? { input: {} } : { text: "" }) },
        },
        ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 10 } },
        { type: "message_stop" },
      ],
    };
  },
};

function halves(text) {
  return [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
}

export function sse(event) {
  return `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
}

/** An endpoint in all three formats. `mind(body, response, eventsOf)` gives a reply, or answers by itself. */
export async function endpoint(mind) {
  const posts = [];
  const server = await serve(async (request, response) => {
    const format = formats[request.url];
    if (!format) return response.writeHead(404).end();
    posts.push(request);
    const reply = await mind(request.json, response, (given) => format(given, request.json).events);
    if (!reply?.text && !reply?.call) return response;
    const { whole, events } = format(reply, request.json);
    if (!request.json.stream) return whole;
    return response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(sse).join(""));
  });
  return { posts, env: { OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_MODEL: "ours", OPENAI_API_KEY: REAL_KEY } };
}

export function meterFor(env) {
  return connectMeter(purpleOf(env));
}

/** One attempt's endpoint, with the providers' own clients pointed at it as its variables say. */
export async function attempt(env, { maxSteps = 40, ...terms } = {}) {
  const context = impatient(attemptContext(terms));
  const { events, close: stop } = context;
  const opened = await (await meterFor(env)).open({
    allowance: { steps: maxSteps },
    context,
    stop,
    host: purpleOf(env).host,
  });
  onTestFinished(opened.close);
  const { OPENAI_BASE_URL, OPENAI_API_KEY, ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY } = opened.variables;
  return {
    ...opened,
    events,
    ofType: (wanted) => events.filter(({ type }) => type === wanted),
    openai: new OpenAI({ baseURL: OPENAI_BASE_URL, apiKey: OPENAI_API_KEY, maxRetries: 0 }),
    anthropic: new Anthropic({ baseURL: ANTHROPIC_BASE_URL, apiKey: ANTHROPIC_API_KEY, maxRetries: 0 }),
  };
}
