import OpenAI, { APIError, type ClientOptions } from "openai";
import { textFetch } from "../../net/loopback.js";
import type { Host } from "../../settings/host.js";
import type { Endpoint } from "../../settings/model.js";
import type { Post } from "./adapter.js";
import { postWith, SDK_OPTIONS } from "./sdk.js";

/** Every option is given, so that the client takes none from process.env and sends no key to the wrong endpoint. */
export function openAiOptions({ baseUrl, apiKey, headers, query }: Endpoint): ClientOptions {
  return {
    ...SDK_OPTIONS,
    baseURL: baseUrl,
    apiKey: apiKey ?? "none",
    adminAPIKey: null,
    organization: null,
    project: null,
    defaultHeaders: headers,
    defaultQuery: query,
  };
}

class WholeErrorClient extends OpenAI {
  /** The client's own version keeps only the body's `error`, which Gemini's and vLLM's bodies lack. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return new APIError(status, body ?? { message: text }, text, headers);
  }
}

export function openAiPost(path: string, endpoint: Endpoint, host: Host): Post {
  // Azure serves Responses beside its deployments, not under them.
  const baseUrl = path === "/responses" ? endpoint.baseUrl.replace(/\/deployments\/[^/]+$/, "") : endpoint.baseUrl;
  return postWith(new WholeErrorClient({ ...openAiOptions({ ...endpoint, baseUrl }), fetch: textFetch(host) }), path);
}
