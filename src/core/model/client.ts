import OpenAI, { type ClientOptions } from "openai";
import { patientFetch } from "../net/http.js";
import type { Host } from "../settings/host.js";

export interface Endpoint {
  baseUrl: string;
  apiKey: string | undefined;
}

export function openClient(endpoint: Endpoint, host: Host, maxRetries = 0): OpenAI {
  return new OpenAI(clientOptions(endpoint, host, maxRetries));
}

/** Every option is given, so that the client takes none from process.env and sends no key to the wrong endpoint. */
export function clientOptions(endpoint: Endpoint, host: Host, maxRetries = 0): ClientOptions {
  return {
    baseURL: endpoint.baseUrl,
    apiKey: endpoint.apiKey ?? "none",
    organization: null,
    project: null,
    fetch: patientFetch(host),
    maxRetries,
    // The caller's signal is the only limit. This is the longest that a timer can wait.
    timeout: 2 ** 31 - 1,
    logLevel: "off",
  };
}
