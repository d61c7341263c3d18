import { BaseAnthropic } from "@anthropic-ai/sdk";
import { textFetch } from "../../net/loopback.js";
import type { Host } from "../../settings/host.js";
import type { Endpoint } from "../../settings/model.js";
import type { Post } from "./adapter.js";
import { postWith, SDK_OPTIONS } from "./sdk.js";

/** A key is always given, so that the client looks for none in process.env or in the user's home. */
export function anthropicPost({ baseUrl, apiKey, headers, query }: Endpoint, host: Host): Post {
  const client = new BaseAnthropic({
    ...SDK_OPTIONS,
    baseURL: baseUrl,
    apiKey: apiKey ?? "none",
    defaultHeaders: headers,
    defaultQuery: query,
    openTelemetry: false,
    fetch: textFetch(host),
  });
  return postWith(client, "/messages");
}
