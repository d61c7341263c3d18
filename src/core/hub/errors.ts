import { GaiaError } from "../contract/errors.js";

/**
 * - `no-token`: the Hub wants a token and none was sent. It also says so of a repository that does not exist.
 * - `bad-token`: the Hub does not know the token.
 * - `refused`: terms not accepted, a token without that right, or a mirror that does not serve the repository.
 * - `missing`: no such repository, revision or file.
 * - `checksum`: the bytes are not those that the Hub listed.
 * - `offline`: HF_HUB_OFFLINE forbids the request.
 * - `network`: no answer, a broken one, or a fault of the server.
 */
export type HubFault = "no-token" | "bad-token" | "refused" | "missing" | "checksum" | "offline" | "network";

export class HubError extends GaiaError {
  override name = "HubError";
  readonly fault: HubFault;

  constructor(fault: HubFault, message: string) {
    super(message);
    this.fault = fault;
  }
}

/** HTTP 429 or 503: the same request may succeed later. */
export class HubBusyError extends HubError {
  constructor(
    message: string,
    /** Seconds, where the Hub says. */
    readonly retryAfter: number | undefined,
  ) {
    super("network", message);
  }
}
