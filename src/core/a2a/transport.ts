import { SendMessageRequest, StreamResponse } from "@a2a-js/sdk";
import { GaiaError } from "../contract/errors.js";
import { Failure } from "../contract/failure.js";
import { eventReader } from "../net/event-stream.js";
import { chunksOf, type Fetch, fetchFor, networkFailure, type ReplyBounds, request } from "../net/http.js";
import type { Scope } from "../process/waiting.js";
import type { Host } from "../settings/host.js";
import { publicUrl } from "../settings/secrets.js";
import { recordOf } from "../text/json.js";

/** An agent that floods is cut off here, over one response or one stream. */
const MAX_RESPONSE_BYTES = 128_000_000;
const CARD_WAIT_MS = 30_000;

export type SendStreaming = (message: SendMessageRequest, scope: Scope) => AsyncIterable<StreamResponse>;

/** `token` goes to the origin of `url` alone, whatever the agent's card names. */
export interface AgentAddress {
  url: string;
  host: Host;
  token: string | undefined;
}

/** The fetch under the A2A client, which would fold HTTP statuses into message text. */
export function agentFetch(agent: AgentAddress): Fetch {
  const bounds = boundsOf(agent);
  const fetch = fetchFor(agent.host, bounds);
  return async (input, init) => {
    const headers = { ...Object.fromEntries(new Headers(init?.headers)), ...bearerFor(String(input), agent) };
    const signal = init?.signal ?? AbortSignal.timeout(CARD_WAIT_MS);
    const response = await fetch(input, { ...init, headers, signal }).catch((error: unknown) => {
      init?.signal?.throwIfAborted();
      throw networkFailure(bounds.who, error);
    });
    const refusal = refusalOf(response.status, bounds.who);
    if (!refusal) return response;
    await response.body?.cancel().catch(() => {});
    throw refusal;
  };
}

/** A2A 1.0's streaming call to `url`, for an agent that sends traces. The SDK's web streams take three times as long. */
export function directStream(url: string, agent: AgentAddress): SendStreaming {
  const bounds = boundsOf(agent);
  const headers = { "content-type": "application/json", "a2a-version": "1.0", ...bearerFor(url, agent) };
  return async function* (message, signal) {
    const call = { jsonrpc: "2.0", id: 1, method: "SendStreamingMessage", params: SendMessageRequest.toJSON(message) };
    const reply = await request(agent.host, url, { method: "POST", headers, body: JSON.stringify(call), signal }).catch(
      (error: unknown) => {
        throw signal.reason ?? networkFailure(bounds.who, error);
      },
    );
    const isStream = String(reply.headers["content-type"]).startsWith("text/event-stream");
    const refusal = refusalOf(reply.status, bounds.who);
    if (refusal || !isStream) {
      const said = (await chunksOf(reply.body, bounds).next()).value?.toString();
      reply.body.destroy();
      throw refusal ?? new Error(`HTTP ${reply.status}: ${said}`);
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

function boundsOf({ url }: AgentAddress): ReplyBounds {
  return { who: `The agent at ${publicUrl(url)}`, maxBytes: MAX_RESPONSE_BYTES };
}

function bearerFor(target: string, { url, token }: AgentAddress): Record<string, string> {
  return token && new URL(target).origin === new URL(url).origin ? { authorization: `Bearer ${token}` } : {};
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
