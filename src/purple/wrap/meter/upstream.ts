import type { ServerResponse } from "node:http";
import type { SharedService } from "../../../core/attempt/service.js";
import type { AttemptContext } from "../../../core/contract/attempt.js";
import type { Failure } from "../../../core/contract/failure.js";
import type { ModelReply } from "../../../core/contract/model.js";
import type { WireOptions } from "../../../core/model/adapters/adapter.js";
import { encodeJson } from "../../../core/model/adapters/encode.js";
import { adapters } from "../../../core/model/adapters/index.js";
import type { Wire } from "../../../core/model/endpoint/endpoint.js";
import type { EndpointModel } from "../../../core/model/endpoint-model.js";
import { merged } from "../../../core/model/extra-body.js";
import { adapt, type Quirks, samplingFor } from "../../../core/model/quirks.js";
import type { StreamEvent } from "../../../core/net/event-stream.js";
import { type Api, ROUTES } from "../../../core/settings/model.js";
import { type Json, recordOf, recordsOf } from "../../../core/text/json.js";

export interface AgentRequest {
  api: Api;
  body: Json;
  headers: Record<string, string>;
  /** For a request that was translated, and whose reply must be too. */
  sendReply?(response: ServerResponse, whole: string): void;
}

/** `whole` is the response as it came, unless that was a stream. */
type Relayed = ModelReply & { id: unknown; whole: string | undefined };

export interface Upstream {
  relay(request: AgentRequest, context: AttemptContext, onEvent: (event: StreamEvent) => boolean): Promise<Relayed>;
  service: SharedService;
}

/** The fields that choose the model or how it samples, in any format and on any common server. */
const CONTROLLED = [
  ...["model", "models", "temperature", "top_p", "top_k", "min_p", "typical_p", "seed"],
  ...["frequency_penalty", "presence_penalty", "repetition_penalty", "repeat_penalty"],
  ...["max_tokens", "max_completion_tokens", "max_output_tokens"],
  ...["reasoning_effort", "reasoning", "thinking", "enable_thinking", "think"],
];

/** The endpoint lacks the API that the agent asked for. The agent may go on to try another. */
export class UnservedApi extends Error {}

export function upstreamOf({ endpoint, info, settings }: EndpointModel): Upstream {
  const { name: model, server } = info;
  const known = new Map<Api, Quirks>();

  const relay: Upstream["relay"] = async ({ api, body, headers }, context, onEvent) => {
    const sampling = samplingFor(api, { ...info.sampling, ...settings.sampling });
    let quirks = known.get(api) ?? { api, sampling, without: [] };
    let sent: Buffer = Buffer.alloc(0);
    const read = (json: unknown, whole?: string): Relayed | undefined => {
      const reply = adapters[api].read(json);
      return reply && { ...reply, id: api === "responses" && recordOf(json).id, whole };
    };

    /** Only a refusal of our own sampling is adapted to. Any other is the agent's to handle. */
    const adaptOurs = (failure: Failure): boolean => {
      if (api !== settings.api && [404, 405].includes(failure.detail.status ?? 0)) {
        const remedy = "Set the agent to an API that the endpoint has, or put a gateway such as LiteLLM between them.";
        throw new UnservedApi(`The command calls ${ROUTES[api]}, which the model's endpoint does not serve. ${remedy}`);
      }
      const prompt = { messages: [], tools: [] };
      const { note = "", quirks: next } = adapt({ failure, quirks, prompt, sent, isApiFixed: false }) ?? {};
      if (next?.api !== api || (next.sampling === quirks.sampling && next.without.at(-1) !== "adaptive_thinking"))
        return false;
      quirks = next;
      context.emit({ type: "note", kind: "adapted", text: note, sent: { api, ...quirks.sampling } });
      return true;
    };

    const write = (): Wire<Relayed> => {
      const ours = withOurSampling(api, body, { model, server, family: settings.family, ...quirks });
      sent = encodeJson(merged(ours, settings.extraBody));
      return { route: api, body: sent, headers, read, isQueued: ours.service_tier === "flex" };
    };
    const flawIn = ({ cut, whole }: Relayed) =>
      cut === "error" && whole ? ({ kind: "broken", said: "The reply broke off." } as const) : undefined;
    const reply = await endpoint.send({ write, adapt: adaptOurs, flawIn, onEvent }, context);
    known.set(api, quirks);
    return reply;
  };
  return { relay, service: endpoint.service };
}

/** The agent's request with the wrapper's model and sampling. What the wrapper does not set is the endpoint's default. */
function withOurSampling(api: Api, body: Json, options: WireOptions): Json {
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
