import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

export interface Refusal {
  status: number;
  message: string;
  /** JSON-RPC's own code. */
  code?: number;
}

/**
 * Any web page can make a browser send requests to loopback, and so spend the user's key. Browsers mark what a page
 * sends with `Origin` or `Sec-Fetch-Site`; programs send neither, and a typed address is `Sec-Fetch-Site: none`.
 */
export function refuseBrowsers(request: IncomingMessage): Refusal | undefined {
  const site = request.headers["sec-fetch-site"];
  if (request.headers.origin === undefined && (site === undefined || site === "none")) return undefined;
  return { status: 403, message: "Requests from browser pages are refused." };
}

export function isLoopbackName(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** The name in a request's `Host` header, in lower case and without the port. Empty when it is malformed. */
export function requestedName({ headers }: Pick<IncomingMessage, "headers">): string {
  return /^(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?$/i.exec(headers.host ?? "")?.[1]?.toLowerCase() ?? "";
}

/**
 * A web page can point a name of its own at loopback, and then counts as the service's own origin. So a service that
 * listens on loopback, as it does by default, answers only to loopback names and to the address on its card.
 */
export function refuseForeignHost(
  request: Pick<IncomingMessage, "headers">,
  { host = "127.0.0.1", cardUrl }: { host?: string; cardUrl?: string } = {},
): Refusal | undefined {
  const name = requestedName(request);
  if (!isLoopbackName(host) || isLoopbackName(name)) return undefined;
  if (cardUrl !== undefined && name === URL.parse(cardUrl)?.hostname) return undefined;
  return {
    status: 403,
    message:
      "This service listens on loopback, and refuses other names in `Host`. To reach it by one, give it that address as --card-url.",
  };
}

export function isSameToken(given: string, token: string): boolean {
  const [theirs, ours] = [Buffer.from(given), Buffer.from(token)];
  return theirs.length === ours.length && timingSafeEqual(theirs, ours);
}

export function refuseWithoutToken(request: IncomingMessage, token: string | undefined): Refusal | undefined {
  if (token === undefined) return undefined;
  const given = /^Bearer\s+(\S.*)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
  if (isSameToken(given, token)) return undefined;
  return { status: 401, message: "This service needs the header `Authorization: Bearer <its GAIA_AUTH_TOKEN>`." };
}
