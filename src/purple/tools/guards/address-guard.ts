import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { GaiaError } from "../../../core/contract/errors.js";
import { type AllowedHost, portOf } from "../../../core/settings/table/web.js";

/** The guard's refusal. Its message is fit for the model. */
export class RefusedAddress extends GaiaError {
  override name = "RefusedAddress";
}

type Resolver = (host: string) => Promise<string[]>;

const systemResolver: Resolver = async (host) => (await lookup(host, { all: true })).map(({ address }) => address);

const LOCAL_NAME = /(^|\.)(localhost|localdomain|local|internal|home\.arpa)$|^[^.]*$/;
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

/** Whether an IP address is on the public internet. An IPv4 address inside an IPv6 one is judged as itself. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  if (parsed.range() === "rfc6052") return ipaddr.fromByteArray(parsed.toByteArray().slice(12)).range() === "unicast";
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL_IPV6));
}

/** Why a URL may not be opened, as far as its spelling shows. A name must still pass `checkedAddress`. */
export function urlRefusal(url: string | URL, allowed: readonly AllowedHost[]): string | undefined {
  if (!URL.canParse(String(url))) return "That is not a URL. Give a full one, such as https://example.org/page.";
  const parsed = new URL(url);
  if (!/^https?:$/.test(parsed.protocol)) return "Only http and https URLs can be opened.";
  return hostRefusal(parsed.hostname, portOf(parsed), allowed);
}

export function checkSpelling(url: string | URL, allowed: readonly AllowedHost[]): void {
  const refusal = urlRefusal(url, allowed);
  if (refusal) throw new RefusedAddress(refusal);
}

/**
 * The address to connect to for a host and port, or a `RefusedAddress`. Connect to what this returns and never to the
 * name, since a second lookup could give another answer.
 */
export async function checkedAddress(
  host: string,
  port: number,
  allowed: readonly AllowedHost[],
  resolve: Resolver = systemResolver,
): Promise<string> {
  const refusal = hostRefusal(host, port, allowed);
  if (refusal) throw new RefusedAddress(refusal);
  const name = bare(host);
  const addresses = isIP(name) ? [name] : await resolve(name);
  const passes = (address: string): boolean => isPublicAddress(address) || isAllowed(address, port, allowed);
  const usable = isAllowed(host, port, allowed) ? addresses : addresses.filter(passes);
  // Many machines are given IPv6 addresses that they have no route to.
  const address = usable.find((candidate) => isIP(candidate) === 4) ?? usable[0];
  if (!address) throw new RefusedAddress(privateMessage(host, port));
  return address;
}

/**
 * The check for a host that a proxy will connect to. The proxy does its own lookup, and behind one this machine often
 * cannot resolve public names at all, so only a name that resolves here to a private address is refused.
 */
export async function checkBeforeProxy(...target: Parameters<typeof checkedAddress>): Promise<void> {
  await checkedAddress(...target).catch((error: unknown) => {
    if (error instanceof RefusedAddress) throw error;
  });
}

function hostRefusal(host: string, port: number, allowed: readonly AllowedHost[]): string | undefined {
  if (isAllowed(host, port, allowed)) return undefined;
  const name = bare(host);
  const isPublic = isIP(name) ? isPublicAddress(name) : !LOCAL_NAME.test(name);
  return isPublic ? undefined : privateMessage(host, port);
}

export function isAllowed(host: string, port: number, allowed: readonly AllowedHost[]): boolean {
  return allowed.some((entry) => bare(entry.host) === bare(host) && (entry.port ?? port) === port);
}

/** One spelling for each host: lower case, no brackets, no final dot, and `0x7f.1` as `127.0.0.1`. */
function bare(host: string): string {
  const parsed = URL.canParse(`http://${host}`) ? new URL(`http://${host}`).hostname : host.toLowerCase();
  return parsed.replace(/^\[|\]$|(?<!\.)\.+$/g, "");
}

function privateMessage(host: string, port: number): string {
  return `${host}:${port} is a private or local address, so it is refused. The user can allow it in GAIA_ALLOW_HOSTS.`;
}
