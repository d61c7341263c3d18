import { once } from "node:events";
import { type ClientRequest, request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";
import { request as httpsRequest } from "node:https";
import { connect } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { codeOf, GaiaError, messageOf } from "../../../core/contract/errors.js";
import { basicLogin, proxyFor } from "../../../core/net/http.js";
import { listen } from "../../../core/net/listen.js";
import { portOf } from "../../../core/settings/table/web.js";
import type { WebSettings } from "../../../core/settings/web.js";
import { checkBeforeProxy, checkedAddress, checkSpelling, isAllowed, RefusedAddress } from "./address-guard.js";

/** A context's only way to the network. Every connection meets the address guard here, whatever made it. */
export interface GuardProxy {
  url: string;
  /** Why the last connection to this URL's host failed. Chromium itself only learns that it did. */
  failureFor(url: string): Error | undefined;
  close(): Promise<void>;
}

export class NotInReplay extends GaiaError {
  override name = "NotInReplay";
  constructor() {
    super("This run replays a stored web, which the browser cannot read. Use read_page instead.");
  }
}

type Route = { address: string } | { proxy: URL };

export function checkReachable(url: string | URL, { allowHosts, cache }: WebSettings): void {
  checkSpelling(url, allowHosts);
  const target = new URL(url);
  if (cache?.replay && !isAllowed(target.hostname, portOf(target), allowHosts)) throw new NotInReplay();
}

export async function startGuardProxy(settings: WebSettings): Promise<GuardProxy> {
  const failures = new Map<string, Error>();
  const tunnels = new Set<Duplex>();
  const keyOf = (url: URL): string => `${url.hostname}:${portOf(url)}`;

  function serve(target: string, client: Duplex, work: (url: URL, route: Route) => Promise<void>): void {
    if (!URL.canParse(target)) return void client.destroy();
    const url = new URL(target);
    failures.delete(keyOf(url));
    routeTo(url, settings)
      .then((route) => (client.destroyed ? undefined : work(url, route)))
      .catch((error: unknown) => {
        const unreachable = new GaiaError(`Cannot reach ${url.host} (${codeOf(error) ?? messageOf(error)}).`);
        failures.set(keyOf(url), error instanceof GaiaError ? error : unreachable);
        client.destroy();
      });
  }

  const listening = await listen((request, response) =>
    serve(request.url ?? "", request.socket, (url, route) => forward(request, response, url, route)),
  );
  listening.server.on("connect", (request: IncomingMessage, client: Duplex, head: Buffer) => {
    tunnels.add(client.on("error", () => {}).once("close", () => tunnels.delete(client)));
    serve(`https://${request.url}`, client, (url, route) => tunnel(client, head, url, route));
  });
  return {
    url: listening.url,
    failureFor: (url) => (URL.canParse(url) ? failures.get(keyOf(new URL(url))) : undefined),
    close(): Promise<void> {
      for (const client of tunnels) client.destroy();
      return listening.close();
    },
  };
}

async function routeTo(url: URL, settings: WebSettings): Promise<Route> {
  checkReachable(url, settings);
  const proxy = proxyFor(url, settings.proxy);
  if (!proxy) return { address: await checkedAddress(url.hostname, portOf(url), settings.allowHosts) };
  await checkBeforeProxy(url.hostname, portOf(url), settings.allowHosts);
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy)) throw new GaiaError("The proxy must be an http or https URL.");
  return { proxy: new URL(proxy) };
}

async function forward(request: IncomingMessage, response: ServerResponse, url: URL, route: Route): Promise<void> {
  if (url.protocol !== "http:") throw new RefusedAddress("An https URL needs a tunnel.");
  const { "proxy-connection": _, ...given } = request.headers;
  const { method = "GET" } = request;
  const headers = { ...given, host: url.host };
  const direct = { port: portOf(url), path: url.pathname + url.search, method, headers, agent: false };
  const outgoing =
    "proxy" in route
      ? askProxy(route.proxy, method, url.href, headers)
      : httpRequest({ ...direct, host: route.address });
  response.once("close", () => outgoing.destroy());
  request.pipe(outgoing.on("error", () => {}));
  const [reply] = (await once(outgoing, "response")) as [IncomingMessage];
  response.writeHead(reply.statusCode ?? 502, reply.rawHeaders);
  pipeline(reply, response, () => {});
}

async function tunnel(client: Duplex, head: Buffer, url: URL, route: Route): Promise<void> {
  const gone = new AbortController();
  client.once("close", () => gone.abort());
  const upstream = await openTunnel(url, route, gone.signal);
  client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
  upstream.write(head);
  pipeline(client, upstream, () => {});
  pipeline(upstream, client, () => {});
}

async function openTunnel(url: URL, route: Route, signal: AbortSignal): Promise<Duplex> {
  if ("address" in route) {
    const socket = connect({ host: route.address, port: portOf(url), signal }).on("error", () => {});
    await once(socket, "connect");
    return socket;
  }
  const authority = `${url.hostname}:${portOf(url)}`;
  const asking = askProxy(route.proxy, "CONNECT", authority, { host: authority }).on("error", () => {});
  signal.addEventListener("abort", () => asking.destroy());
  const [reply, socket, head] = (await once(asking.end(), "connect")) as [IncomingMessage, Duplex, Buffer];
  socket.on("error", () => {}).unshift(head);
  if (reply.statusCode === 200) return socket;
  socket.destroy();
  throw new GaiaError(`The proxy refused ${authority} with status ${reply.statusCode}.`);
}

function askProxy(proxy: URL, method: string, path: string, headers: IncomingMessage["headers"]): ClientRequest {
  const login = basicLogin(proxy);
  const all = login ? { ...headers, "proxy-authorization": `Basic ${login}` } : headers;
  const send = proxy.protocol === "https:" ? httpsRequest : httpRequest;
  return send(proxy.origin, { method, path, headers: all, agent: false });
}
