import type { Environment } from "../settings/environment.js";

export type Fetch = typeof globalThis.fetch;

/**
 * A fetch for services that the operator named: it honours the proxy variables except for loopback, and it waits as
 * long as the caller's signal allows. Node's own gives up after 300 s of silence, which slow models and agents reach.
 */
export function patientFetch(env: Environment): Fetch {
  let loaded: Promise<Fetch> | undefined;
  return async (input, init) => {
    loaded ??= loadFetch(env);
    return (await loaded)(input, init);
  };
}

async function loadFetch(env: Environment): Promise<Fetch> {
  const { EnvHttpProxyAgent, fetch } = await import("undici");
  const httpProxy = env.HTTP_PROXY ?? env.http_proxy ?? "";
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy,
    httpsProxy: env.HTTPS_PROXY ?? env.https_proxy ?? httpProxy,
    noProxy: `${env.NO_PROXY ?? env.no_proxy ?? ""},localhost,127.0.0.1,[::1]`,
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  // undici's types and Node's copy of them differ in details that do not matter at run time.
  const send = fetch as unknown as Fetch;
  return (input, init) => send(input, { ...init, dispatcher } as unknown as RequestInit);
}
