import type { Host } from "../settings/host.js";

export type Fetch = typeof globalThis.fetch;

/**
 * A fetch for services that the operator named: it honours the proxy variables except for loopback, and it waits as
 * long as the caller's signal allows. Node's own gives up after 300 s of silence, which slow models and agents reach.
 */
export function patientFetch(host: Host): Fetch {
  let loaded: Promise<Fetch> | undefined;
  return async (input, init) => {
    loaded ??= loadFetch(host);
    return (await loaded)(input, init);
  };
}

async function loadFetch(host: Host): Promise<Fetch> {
  const { EnvHttpProxyAgent, fetch } = await import("undici");
  const { http = "", https = "", bypass } = host.proxy;
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: http,
    httpsProxy: https,
    noProxy: [...bypass, "localhost", "127.0.0.1", "[::1]"].join(),
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  // undici's types and Node's copy of them differ in details that do not matter at run time.
  const send = fetch as unknown as Fetch;
  return (input, init) => send(input, { ...init, dispatcher } as unknown as RequestInit);
}
