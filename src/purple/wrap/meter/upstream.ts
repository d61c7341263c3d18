import type { ServerResponse } from "node:http";
import type { AttemptContext } from "../../../core/contract/attempt.js";
import type { Failure } from "../../../core/contract/failure.js";
import type { ModelReply } from "../../../core/contract/model.js";
import { encodeJson } from "../../../core/model/adapters/encode.js";
import { adapters } from "../../../core/model/adapters/index.js";
import type { EndpointModel } from "../../../core/model/endpoint-model.js";
import { merged } from "../../../core/model/extra-body.js";
import { adapt, type Quirks, samplingFor } from "../../../core/model/quirks.js";
import type { StreamEvent } from "../../../core/net/event-stream.js";
import { type Api, ROUTES } from "../../../core/settings/model.js";
import { type Json, recordOf } from "../../../core/text/json.js";
import { withOurSampling } from "./sampling.js";

/** One request of the agent's. */
export interface AgentRequest {
  api: Api;
  body: Json;
  /** Those of its headers that are passed on. */
  headers: Record<string, string>;
  /** For a request that was translated, and whose reply must be too. */
  sendReply?(response: ServerResponse, whole: string): void;
}

/** `whole` is the response as it came, unless that was a stream. */
export type Relayed = ModelReply & { id: unknown; whole: string | undefined };

/** The endpoint lacks the API that the agent asked for. The agent may go on to try another. */
export class UnservedApi extends Error {}

export type Relay = (
  request: AgentRequest,
  context: AttemptContext,
  onEvent: (event: StreamEvent) => boolean,
) => Promise<Relayed>;

/** Sends an agent's requests to the model's endpoint, with our model and sampling. */
export function relayTo({ endpoint, info, settings }: EndpointModel): Relay {
  const { name: model, server } = info;
  const known = new Map<Api, Quirks>();

  return async ({ api, body, headers }, context, onEvent) => {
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

    const reply = await endpoint.send<Relayed>(
      {
        write() {
          const ours = withOurSampling(api, body, { model, server, family: settings.family, ...quirks });
          sent = encodeJson(merged(ours, settings.extraBody));
          return { route: api, body: sent, headers, read, isQueued: ours.service_tier === "flex" };
        },
        adapt: adaptOurs,
        flawIn: ({ cut, whole }) =>
          cut === "error" && whole ? { kind: "broken", said: "The reply broke off." } : undefined,
        onEvent,
      },
      context,
    );
    known.set(api, quirks);
    return reply;
  };
}
