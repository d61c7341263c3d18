import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { isSameToken, refuseForeignHost, requestedName } from "../../core/net/request-guards.js";

export interface Access {
  /** The address that the server listens on. */
  host: string;
  token: string | undefined;
}

/** Beyond loopback, the viewer answers only to an IP address or a name of this machine. */
export function isOwnHost(request: IncomingMessage, { host }: Access): boolean {
  if (refuseForeignHost(request, { host })) return false;
  const name = requestedName(request);
  const ownNames = ["localhost", host, hostname(), `${hostname()}.local`].map((own) => own.toLowerCase());
  return isIP(name.replace(/^\[|\]$/g, "")) !== 0 || ownNames.includes(name);
}

/** A browser asks for the token as a password, which keeps it out of addresses. A program may send it as a bearer. */
export function hasToken({ headers }: IncomingMessage, { token }: Access): boolean {
  if (token === undefined) return true;
  const [, scheme = "", value = ""] = /^(Basic|Bearer)\s+(\S.*)$/i.exec(headers.authorization ?? "") ?? [];
  const login = Buffer.from(value, "base64").toString();
  return isSameToken(/basic/i.test(scheme) ? login.replace(/^[^:]*:/, "") : value, token);
}
