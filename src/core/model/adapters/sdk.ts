import { codeOf, messageOf } from "../../contract/errors.js";
import { Scope } from "../../process/waiting.js";
import { EndpointFault, faultIn } from "../faults.js";
import type { Post } from "./adapter.js";

/** Retries are ours, and the caller's signal is the only time limit: this is the longest that a timer can wait. */
export const SDK_OPTIONS = { maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: "off" } as const;

/** What OpenAI's and Anthropic's clients have in common. */
interface SdkClient {
  post(
    path: string,
    options: { body: string | Uint8Array; headers: Record<string, string>; signal: AbortSignal },
  ): { withResponse(): Promise<{ data: unknown; response: Response }> };
}

interface SdkError {
  status?: number;
  error?: unknown;
  message?: string;
  headers?: Headers;
}

export function postWith(client: SdkClient, path: string): Post {
  return async (body, signal) => {
    // A client never takes its listener off a signal, so it gets one that ends with the call.
    const call = new Scope(signal);
    const { data, response } = await client
      .post(path, { body, headers: { "content-type": "application/json" }, signal: call.signal })
      .withResponse()
      .catch((failure: SdkError) => {
        const { status, error, message, headers } = failure;
        const refusal = status && faultIn(error ?? { message }, status, headers);
        throw refusal || new EndpointFault(codeOf(failure) ?? messageOf(failure), undefined);
      })
      .finally(() => call.end());
    const fault = faultIn(data, response.status, response.headers);
    if (fault) throw fault;
    return { data, headers: response.headers };
  };
}
