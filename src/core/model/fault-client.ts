import OpenAI, { APIError } from "openai";
import { codeOf, messageOf } from "../contract/errors.js";
import { textFetch } from "../net/loopback.js";
import { Scope } from "../process/waiting.js";
import type { Host } from "../settings/host.js";
import { clientOptions, type Endpoint } from "./client.js";
import { EndpointFault, faultIn } from "./faults.js";

/** The OpenAI client, with every way of failing turned into an EndpointFault. */
export class FaultClient extends OpenAI {
  constructor(endpoint: Endpoint, host: Host) {
    super({ ...clientOptions(endpoint, host), fetch: textFetch(host) });
  }

  async send(path: string, body: object, signal: AbortSignal): Promise<unknown> {
    // The client never takes its listener off a signal, so it gets one that ends with the call.
    const call = new Scope(signal);
    const { data, response } = await this.post<unknown>(path, { body, signal: call.signal })
      .withResponse()
      .catch((error: unknown) => {
        const refusal = error instanceof APIError && error.status && faultIn(error.error, error.status, error.headers);
        throw refusal || new EndpointFault(codeOf(error) ?? messageOf(error), undefined);
      })
      .finally(() => call.end());
    const fault = faultIn(data, response.status, response.headers);
    if (fault) throw fault;
    return data;
  }

  /** Keeps the whole body. The client's own version keeps only `error`, which Gemini's and vLLM's bodies lack. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return new APIError(status, body ?? { message: text }, text, headers);
  }
}
