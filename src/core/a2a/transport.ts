import { GaiaError } from "../contract/errors.js";
import { Failure } from "../contract/failure.js";
import { type Fetch, fetchFor, networkFailure } from "../net/http.js";
import type { Host } from "../settings/host.js";
import { publicUrl } from "../settings/secrets.js";

/** An agent that floods is cut off here, over one response or one stream. */
const MAX_RESPONSE_BYTES = 128_000_000;
const CARD_WAIT_MS = 30_000;

/**
 * The fetch under the A2A client. The SDK folds HTTP statuses into message text, so they are sorted here into what
 * is worth sending again and what is not. `token` goes to the origin of `agentUrl` alone, whatever its card names.
 */
export function agentFetch(agentUrl: string, host: Host, token: string | undefined): Fetch {
  const agent = `The agent at ${publicUrl(agentUrl)}`;
  const fetch = fetchFor(host, { who: agent, maxBytes: MAX_RESPONSE_BYTES });
  return async (input, init) => {
    const headers = new Headers(init?.headers);
    if (token && new URL(String(input)).origin === new URL(agentUrl).origin)
      headers.set("authorization", `Bearer ${token}`);
    const signal = init?.signal ?? AbortSignal.timeout(CARD_WAIT_MS);
    const response = await fetch(input, { ...init, headers, signal }).catch((error: unknown) => {
      init?.signal?.throwIfAborted();
      throw networkFailure(agent, error);
    });
    const refusal = refusalOf(response.status, agent);
    if (!refusal) return response;
    await response.body?.cancel().catch(() => {});
    throw refusal;
  };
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
