import type { WireOptions } from "../../../core/model/adapters/adapter.js";
import { adapters } from "../../../core/model/adapters/index.js";
import type { Api } from "../../../core/settings/model.js";
import { type Json, recordOf, recordsOf } from "../../../core/text/json.js";

/** The fields that choose the model or how it samples, in any format and on any common server. */
const CONTROLLED = [
  ...["model", "models", "temperature", "top_p", "top_k", "min_p", "typical_p", "seed"],
  ...["frequency_penalty", "presence_penalty", "repetition_penalty", "repeat_penalty"],
  ...["max_tokens", "max_completion_tokens", "max_output_tokens"],
  ...["reasoning_effort", "reasoning", "thinking", "enable_thinking", "think"],
];

/** The agent's request with the wrapper's model and sampling. What the wrapper does not set is the endpoint's default. */
export function withOurSampling(api: Api, body: Json, options: WireOptions): Json {
  const request = { messages: [], tools: [] };
  // Anthropic's format has no default for the limit.
  const required = api === "anthropic" && { max_tokens: Number(body.max_tokens) };
  const ours = adapters[api].write(request, { ...options, sampling: { ...required, ...options.sampling } });
  const replaced = {
    ...body,
    ...Object.fromEntries(CONTROLLED.map((field) => [field, ours[field]])),
    service_tier: ours.service_tier ?? body.service_tier,
  };
  const withField = (name: string, field: string, value: unknown): Json => {
    const object = { ...recordOf(body[name]), [field]: value };
    return { [name]: Object.values(object).some((each) => each !== undefined) ? object : undefined };
  };
  if (api === "responses") return { ...replaced, ...withField("reasoning", "effort", recordOf(ours.reasoning).effort) };
  if (api === "anthropic") {
    const effort = withField("output_config", "effort", recordOf(ours.output_config).effort);
    // An edit that clears old thinking is refused without thinking.
    const thinks = ![undefined, "disabled"].includes(recordOf(ours.thinking).type as string);
    const { edits } = recordOf(body.context_management);
    const kept = recordsOf(edits).filter(({ type }) => thinks || !String(type).startsWith("clear_thinking"));
    return { ...replaced, ...effort, ...withField("context_management", "edits", kept.length > 0 ? kept : undefined) };
  }
  return {
    ...replaced,
    ...withField("chat_template_kwargs", "enable_thinking", undefined),
    // Without this, a stream does not say what it used.
    ...(body.stream === true && withField("stream_options", "include_usage", true)),
  };
}
