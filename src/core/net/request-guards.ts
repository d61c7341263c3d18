import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

export interface Refusal {
  status: 401 | 403;
  message: string;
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

export function refuseWithoutToken(request: IncomingMessage, token: string | undefined): Refusal | undefined {
  if (token === undefined) return undefined;
  const given = /^Bearer\s+(.+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  if (timingSafeEqual(digest(given), digest(token))) return undefined;
  return { status: 401, message: "This service needs the header `Authorization: Bearer <its GAIA_AUTH_TOKEN>`." };
}
