import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";

export interface Access {
  /** The address that the server listens on. */
  host: string;
  token: string | undefined;
}

export function isLoopbackName(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** A page elsewhere can point a name of its own at this machine and then read the replies, so other names are refused. */
export function isOwnHost({ headers }: IncomingMessage, { host }: Access): boolean {
  const name = /^(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?$/i.exec(headers.host ?? "")?.[1]?.toLowerCase() ?? "";
  if (isLoopbackName(name) || isLoopbackName(host)) return isLoopbackName(name);
  const ownNames = [host, hostname(), `${hostname()}.local`].map((own) => own.toLowerCase());
  return isIP(name.replace(/^\[|\]$/g, "")) !== 0 || ownNames.includes(name);
}

/** A browser asks for the token as a password, which keeps it out of addresses. A program may send it as a bearer. */
export function hasToken({ headers }: IncomingMessage, { token }: Access): boolean {
  if (token === undefined) return true;
  const [, scheme = "", value = ""] = /^(Basic|Bearer)\s+(.+)$/i.exec(headers.authorization ?? "") ?? [];
  const given = /basic/i.test(scheme)
    ? Buffer.from(value, "base64")
        .toString()
        .replace(/^[^:]*:/, "")
    : value;
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(token));
}
