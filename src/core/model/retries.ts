import { FatalError, GaiaError } from "../contract/errors.js";
import { ContextOverflow, type Model, type ModelReply, RequestRefused } from "../contract/model.js";
import { backoff, sleep } from "../process/waiting.js";
import type { Endpoint } from "../settings/model.js";
import { publicUrl, type Redact } from "../settings/secrets.js";
import { EndpointFault, type FaultKind, kindOf } from "./faults.js";

/** How often each kind of fault is tried again. The task's deadline ends the waiting in any case. */
const MAX_RETRIES: Partial<Record<FaultKind, number>> = {
  busy: 12,
  passing: 4,
  unreachable: 4,
  crowded: 2,
  generation: 3,
};

export interface RetryOptions {
  endpoint: Endpoint;
  redact: Redact;
  wait?(milliseconds: number, signal: AbortSignal): Promise<void>;
}

/** Waits out passing faults. A fault that lasts becomes an error that says what to do. */
export function withRetries(model: Model, options: RetryOptions): Model {
  const { redact, wait = sleep } = options;
  return {
    info: model.info,
    async reply(request): Promise<ModelReply> {
      for (let failures = 1; ; failures++) {
        try {
          return await model.reply(request);
        } catch (fault) {
          request.signal.throwIfAborted();
          if (!(fault instanceof EndpointFault)) throw fault;
          const kind = kindOf(fault);
          if (failures > (MAX_RETRIES[kind] ?? 0)) throw explain(fault, kind, model.info.name, options);
          request.emit({ type: "note", kind: "retry", text: quote(fault, redact) });
          await wait(delayAfter(fault, kind, failures), request.signal);
        }
      }
    },
  };
}

function delayAfter({ detail: { retryAfter } }: EndpointFault, kind: FaultKind, failures: number): number {
  if (kind === "generation") return 0;
  return retryAfter === undefined ? backoff(failures, 400, 30_000) : Math.min(retryAfter, 3600) * 1000;
}

function quote({ status, message }: EndpointFault, redact: Redact): string {
  return redact(status === undefined ? message : `${status}: ${message}`);
}

function explain(fault: EndpointFault, kind: FaultKind, name: string, { endpoint, redact }: RetryOptions): GaiaError {
  const where = `The model's endpoint at ${publicUrl(endpoint.baseUrl)}`;
  const said = `(${quote(fault, redact)})`;
  switch (kind) {
    case "overflow":
    case "crowded":
      return new ContextOverflow(`The prompt does not fit the model's window ${said}.`, fault.detail.window);
    case "key": {
      const problem = endpoint.apiKey ? "refused the API key" : "needs an API key";
      return new FatalError(`${where} ${problem} ${said}. Check ${endpoint.keyName}.`);
    }
    case "credit":
      return new FatalError(`${where} reports no credit or quota left ${said}. Top up the account.`);
    case "model":
      return new FatalError(
        `${where} cannot serve "${name}" ${said}. Check --model, --base-url, --api and the server's tool support.`,
      );
    case "unreachable":
      return new FatalError(`${where} cannot be reached ${said}. Is the server running?`);
    case "refused":
      return new RequestRefused(`${where} refused the request ${said}.`);
    default:
      return new GaiaError(`${where} failed ${said}.`);
  }
}
