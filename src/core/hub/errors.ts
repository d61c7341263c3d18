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

  /** `busy` is set after HTTP 429 or 503, with the seconds to wait where the Hub says. */
  constructor(
    readonly fault: HubFault,
    message: string,
    readonly busy?: { retryAfter: number | undefined },
  ) {
    super(message);
  }
}
