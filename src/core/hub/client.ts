import { codeOf, GaiaError, messageOf } from "../contract/errors.js";
import type { OnProgress } from "../contract/progress.js";
import { type Fetch, fetchFor, retryAfter } from "../net/http.js";
import { backoff, sleep } from "../process/waiting.js";
import type { Host } from "../settings/host.js";
import type { HubSettings } from "../settings/hub.js";
import { HubError } from "./errors.js";

export interface HubOptions {
  /** Nothing here finds a token by itself. */
  token?: string;
  onProgress?: OnProgress;
  signal?: AbortSignal;
  /** The first wait after a failure. Later ones are longer. */
  retryDelayMs?: number;
}

export interface Hub extends HubSettings, HubOptions {
  fetch: Fetch;
  retryDelayMs: number;
}

export interface Repo {
  type: "model" | "dataset";
  /** `owner/name`. */
  name: string;
}

/** A repository at one commit. */
export interface Snapshot extends Repo {
  revision: string;
  /** Set when the Hub has just named this commit as its main branch, which the cache then records. */
  latest?: boolean;
}

const MAX_BUSY_RETRIES = 5;
/** The Hub counts requests in windows of five minutes. */
const MAX_RETRY_AFTER_SECONDS = 300;

/** Asks nothing of the network yet. */
export function openHub(settings: HubSettings, host: Host, options: HubOptions = {}): Hub {
  return { retryDelayMs: 500, ...settings, ...options, fetch: fetchFor(host) };
}

export interface HubRequest {
  url: string;
  /** What is asked for, for messages. */
  what: string;
  /** The caller's limit on waiting. */
  timeout: AbortSignal;
  headers?: Record<string, string>;
}

/** A successful GET. The token goes to the Hub's own origin only; fetch itself drops it on a redirect elsewhere. */
export async function get(hub: Hub, { url, what, timeout, headers = {} }: HubRequest): Promise<Response> {
  if (hub.offline) throw new HubError("offline", `${what} is not cached, and HF_HUB_OFFLINE is set. Unset it once.`);
  const trusted = hub.token !== undefined && new URL(url).origin === new URL(hub.endpoint).origin;
  const response = await hub.fetch(url, {
    headers: { ...headers, ...(trusted && { authorization: `Bearer ${hub.token}` }) },
    signal: AbortSignal.any(hub.signal ? [hub.signal, timeout] : [timeout]),
  });
  if (response.ok) return response;
  await response.body?.cancel();
  throw statusError(hub, what, response);
}

function statusError(hub: Hub, what: string, { status, headers }: Response): HubError {
  const { host } = new URL(hub.endpoint);
  if (status === 401 && hub.token === undefined) {
    return new HubError("no-token", `${host} does not give ${what} without a token: it is gated, private or misspelt.`);
  }
  if (status === 401) {
    return new HubError("bad-token", `${host} rejected the token. Make one at ${hub.endpoint}/settings/tokens.`);
  }
  if (status === 403 || status === 451) return new HubError("refused", `${host} refused ${what} (HTTP ${status}).`);
  if (status === 404 || status === 410) return new HubError("missing", `${host} does not have ${what}.`);
  const message = `${host} answered HTTP ${status} for ${what}. Try again later.`;
  return new HubError(
    "network",
    message,
    [429, 503].includes(status) ? { retryAfter: retryAfter(headers) } : undefined,
  );
}

/** Repeats a request while the Hub is busy. */
export async function retryWhileBusy<T>(hub: Hub, request: () => Promise<T>): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof HubError && error.busy) || failures > MAX_BUSY_RETRIES) throw error;
      await pauseAfter(hub, error, failures);
    }
  }
}

/** Waits before the next try. Throws the error if the Hub asks for too long a wait. */
export async function pauseAfter(hub: Hub, error: HubError, failures: number): Promise<void> {
  const seconds = error.busy?.retryAfter ?? backoff(failures, hub.retryDelayMs, 30_000) / 1000;
  if (seconds > MAX_RETRY_AFTER_SECONDS) throw error;
  const text = `${new URL(hub.endpoint).host} is busy. Trying again in ${Math.ceil(seconds)} s.`;
  if (error.busy) hub.onProgress?.({ type: "notice", text });
  await sleep(seconds * 1000, hub.signal);
}

/** Names the cause of a failed exchange. The caller's own abort is thrown as it is. */
export function explain(hub: Hub, what: string, error: unknown): GaiaError {
  hub.signal?.throwIfAborted();
  if (error instanceof GaiaError) return error;
  const { host } = new URL(hub.endpoint);
  const silent = error instanceof Error && (error.name === "TimeoutError" || error.name === "AbortError");
  const cause = silent ? "no answer in time" : (codeOf(error) ?? messageOf(error));
  return new HubError(
    "network",
    `Cannot get ${what} from ${host} (${cause}). Check the network, or set HTTPS_PROXY or HF_ENDPOINT.`,
  );
}
