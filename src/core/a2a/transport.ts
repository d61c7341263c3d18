import { json } from "node:stream/consumers";
import { AGENT_CARD_PATH, SendMessageRequest, StreamResponse } from "@a2a-js/sdk";
import { GaiaError } from "../contract/errors.js";
import { Failure } from "../contract/failure.js";
import { eventReader } from "../net/event-stream.js";
import {
  asFetch,
  chunksOf,
  type Fetch,
  type HttpReply,
  type HttpRequest,
  networkFailure,
  type ReplyBounds,
  request,
  USER_AGENT,
} from "../net/http.js";
import { Scope } from "../process/waiting.js";
import type { Host } from "../settings/host.js";
import { publicUrl } from "../settings/secrets.js";
import { recordOf } from "../text/json.js";

/** An agent that floods is cut off here, over one response or one stream. */
const MAX_RESPONSE_BYTES = 128_000_000;
const CARD_SECONDS = 30;
const A2A_VERSION = { "a2a-version": "1.0" };

export type SendStreaming = (message: SendMessageRequest, scope: Scope) => AsyncIterable<StreamResponse>;

/** `token` goes to the origin of `url` alone, whatever the agent's card names. */
export interface AgentAddress {
  url: string;
  host: Host;
  token: string | undefined;
}

/** The fetch under the A2A client, which would fold HTTP statuses into message text. */
export function agentFetch(agent: AgentAddress): Fetch {
  return asFetch((url, options) => send(agent, url, options), boundsOf(agent));
}

/** Takes no cached card, whose profile may be an earlier agent's. Agents from before A2A 0.3 serve only `agent.json`. */
export async function fetchCard(agent: AgentAddress): Promise<unknown> {
  using signal = new Scope().abortAfter(CARD_SECONDS, new Failure("broken", `${boundsOf(agent).who} does not answer.`));
  const options = { headers: { ...A2A_VERSION, "cache-control": "no-cache" }, signal };
  for (const path of [AGENT_CARD_PATH, ".well-known/agent.json"]) {
    const { status, body } = await send(agent, agent.url + path, options);
    if (status < 300) return await json(chunksOf(body, boundsOf(agent)));
    body.destroy();
    if (path !== AGENT_CARD_PATH || ![404, 405].includes(status)) throw new Error(`It answered with HTTP ${status}.`);
  }
}

/** A2A 1.0's streaming call to `url`, for an agent that sends traces. The SDK's web streams take three times as long. */
export function directStream(url: string, agent: AgentAddress): SendStreaming {
  const [bounds, headers] = [boundsOf(agent), { ...A2A_VERSION, "content-type": "application/json" }];
  return async function* (message, signal) {
    const call = { jsonrpc: "2.0", id: 1, method: "SendStreamingMessage", params: SendMessageRequest.toJSON(message) };
    const reply = await send(agent, url, { method: "POST", headers, body: JSON.stringify(call), signal });
    if (!String(reply.headers["content-type"]).startsWith("text/event-stream")) {
      const said = (await chunksOf(reply.body, bounds).next()).value?.toString();
      reply.body.destroy();
      throw new Error(`HTTP ${reply.status}: ${said}`);
    }
    const eventsIn = eventReader();
    for await (const chunk of chunksOf(reply.body, bounds)) {
      for (const { json } of eventsIn(chunk)) {
        if (!json.result) throw new Error(String(recordOf(json.error).message ?? "An event has no result."));
        yield StreamResponse.fromJSON(json.result);
      }
    }
  };
}

async function send(agent: AgentAddress, url: string, options: HttpRequest): Promise<HttpReply> {
  const { who } = boundsOf(agent);
  const isOwnOrigin = new URL(url).origin === new URL(agent.url).origin;
  const bearer = agent.token && isOwnOrigin && { authorization: `Bearer ${agent.token}` };
  const headers = { ...USER_AGENT, ...options.headers, ...bearer };
  const reply = await request(agent.host, url, { ...options, headers }).catch((error: unknown) => {
    throw options.signal?.reason ?? networkFailure(who, error);
  });
  const refusal = refusalOf(reply.status, who);
  if (!refusal) return reply;
  reply.body.destroy();
  throw refusal;
}

function boundsOf({ url }: AgentAddress): ReplyBounds {
  return { who: `The agent at ${publicUrl(url)}`, maxBytes: MAX_RESPONSE_BYTES };
}

function refusalOf(status: number, agent: string): GaiaError | undefined {
  if (status === 401 || status === 403) {
    return new Failure(
      "fatal",
      `${agent} refused the request (${status}). Set GAIA_AGENT_TOKEN to its GAIA_AUTH_TOKEN.`,
    );
  }
  if (status === 413) return new GaiaError(`${agent} refused the request as too large (413).`);
  if (status === 429 || status === 503) return new Failure("busy", `${agent} is busy (${status}).`);
  if (status >= 500 || status === 408) return new Failure("broken", `${agent} answered with HTTP ${status}.`);
  return undefined;
}
