import OpenAI, { type ClientOptions } from "openai";
import { patientFetch } from "../net/http.js";
import type { Environment } from "../settings/environment.js";

export interface Endpoint {
  baseUrl: string;
  apiKey: string | undefined;
}

export function openClient(endpoint: Endpoint, env: Environment, maxRetries = 0): OpenAI {
  return new OpenAI(clientOptions(endpoint, env, maxRetries));
}

/** Every option is given, so that the client takes none from process.env and sends no key to the wrong endpoint. */
export function clientOptions(endpoint: Endpoint, env: Environment, maxRetries = 0): ClientOptions {
  return {
    baseURL: endpoint.baseUrl,
    apiKey: endpoint.apiKey ?? "none",
    organization: null,
    project: null,
    fetch: patientFetch(env),
    maxRetries,
    // The caller's signal is the only limit. This is the longest that a timer can wait.
    timeout: 2 ** 31 - 1,
    logLevel: "off",
  };
}
