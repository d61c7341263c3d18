import type { AgentCard } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import { GaiaError, messageOf } from "../contract/errors.js";
import { isTrouble } from "../contract/failure.js";
import type { AgentProfile } from "../contract/profile.js";
import { isLoopbackName } from "../net/request-guards.js";
import { abortable, backoff, lazy, sleep } from "../process/waiting.js";
import type { Host } from "../settings/host.js";
import { publicUrl } from "../settings/secrets.js";
import { recordOf, recordsOf } from "../text/json.js";
import { extensionOn } from "./card.js";
import { type AgentAddress, agentFetch, directStream, fetchCard, type SendStreaming } from "./transport.js";

export interface Connection {
  client(): Promise<Client>;
  sendStreaming: SendStreaming;
  card: { name: string; version: string; description: string };
  profile: AgentProfile | null;
  streams: boolean;
  /** It is one of our services, so it does not echo attachments. */
  ours: boolean;
}

export interface ConnectOptions {
  host: Host;
  signal: AbortSignal;
  token?: string | undefined;
  /** Seconds for which an agent that is still starting is waited for. */
  startupSeconds?: number;
}

const legacyCompat = { enabled: true };

/** Reads an agent's card, and gives a client for whichever of A2A 1.0 and 0.3 it speaks. */
export async function connect(
  url: string,
  { host, signal, token, startupSeconds = 2 }: ConnectOptions,
): Promise<Connection> {
  // Without the slash, the card is looked for above the last part of the path.
  const base = `${publicUrl(url).replace(/\/(\.well-known\/agent(-card)?\.json)?$/, "")}/`;
  const agent = { url: base, host, token };
  const until = performance.now() + startupSeconds * 1000;
  for (let failures = 1; ; failures++) {
    try {
      return await connectionTo(agent, await abortable(fetchCard(agent), signal));
    } catch (error) {
      signal.throwIfAborted();
      if (isTrouble(error) && performance.now() < until) await sleep(backoff(failures, 100, 500), signal);
      else if (isTrouble(error)) throw new GaiaError(`${messageOf(error)} Check its URL too.`);
      else if (error instanceof GaiaError) throw error;
      else throw new GaiaError(`There is no usable A2A agent card at ${base}: ${messageOf(error).slice(0, 300)}`);
    }
  }
}

/** The SDK's client takes long to load, and a run on one of our own services seldom needs it. */
async function connectionTo(agent: AgentAddress, given: unknown): Promise<Connection> {
  const isCurrent = recordsOf(recordOf(given).supportedInterfaces).length > 0;
  const parsed = isCurrent
    ? (given as AgentCard)
    : new (await import("@a2a-js/sdk/client")).DefaultAgentCardResolver({ legacyCompat }).normalizeAgentCard(given);
  const card = reachable(parsed, agent.url);
  const client = lazy(async () => {
    const { ClientFactory, JsonRpcTransportFactory } = await import("@a2a-js/sdk/client");
    const transports = [new JsonRpcTransportFactory({ fetchImpl: agentFetch(agent), legacyCompat })];
    return new ClientFactory({ transports }).createFromAgentCard(card);
  });
  const extension = extensionOn(card);
  const direct = card.supportedInterfaces.find(
    ({ protocolBinding, protocolVersion, tenant }) =>
      extension && protocolBinding === "JSONRPC" && protocolVersion === "1.0" && !tenant,
  );
  const streamBy =
    (sdkClient: Client): SendStreaming =>
    (message, { signal }) =>
      sdkClient.sendMessageStream(message, { signal });
  const text = (value: unknown): string => String(value ?? "").slice(0, 1000);
  return {
    client,
    sendStreaming: direct ? directStream(direct.url, agent) : streamBy(await client()),
    card: { name: text(card.name), version: text(card.version), description: text(card.description) },
    profile: extension?.profile ?? null,
    streams: card.capabilities?.streaming === true,
    ours: extension !== undefined,
  };
}

/** A card that names loopback or 0.0.0.0 describes the agent's own machine, so the URL that served it is used. */
function reachable(card: AgentCard, base: string): AgentCard {
  const isLocal = (url: URL): boolean => isLoopbackName(url.hostname) || ["0.0.0.0", "[::]"].includes(url.hostname);
  const asked = new URL(base);
  const supportedInterfaces = card.supportedInterfaces.map((entry) => {
    const named = URL.canParse(entry.url) ? new URL(entry.url) : undefined;
    if (!named || !isLocal(named)) return entry;
    // A proxy may serve the agent below a path of its own, which the agent cannot know.
    const ownPath = named.pathname.replace(/\/?$/, "/");
    const prefix = asked.pathname.endsWith(ownPath) ? asked.pathname.slice(0, -ownPath.length) : "";
    return { ...entry, url: asked.origin + prefix + named.pathname };
  });
  return { ...card, supportedInterfaces };
}
