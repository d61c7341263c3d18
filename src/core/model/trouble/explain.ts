import { FatalError, GaiaError } from "../../contract/errors.js";
import { ContextOverflow, RequestRefused } from "../../contract/model.js";
import type { Endpoint } from "../../settings/model.js";
import { publicUrl, type Redact } from "../../settings/secrets.js";
import type { EndpointFault, FaultKind } from "../faults.js";

export interface EndpointNames {
  endpoint: Endpoint;
  redact: Redact;
}

export function whereOf({ endpoint }: EndpointNames): string {
  return `The model's endpoint at ${publicUrl(endpoint.baseUrl)}`;
}

export function quote({ status, message }: EndpointFault, { redact }: EndpointNames): string {
  return redact(status === undefined ? message : `${status}: ${message}`);
}

/** An error that says what happened and what to do. `account` is a refusal that every request gets. */
export function explain(
  fault: EndpointFault,
  kind: FaultKind | "account",
  model: string,
  names: EndpointNames,
): GaiaError {
  const { apiKey, keyName } = names.endpoint;
  const where = whereOf(names);
  const said = `(${quote(fault, names)})`;
  switch (kind) {
    case "overflow":
    case "crowded":
      return new ContextOverflow(`The prompt does not fit the model's window ${said}.`, fault.detail.window);
    case "key":
      return new FatalError(
        `${where} ${apiKey ? "refused the API key" : "needs an API key"} ${said}. Check ${keyName}.`,
      );
    case "credit":
      return new FatalError(`${where} reports no credit or quota left ${said}. Top up the account.`);
    case "model":
      return new FatalError(
        `${where} cannot serve "${model}" ${said}. Check --model, --base-url, --api and the server's tool support.`,
      );
    case "account":
      return new FatalError(`${where} refuses every request ${said}. Check the account and the model's settings.`);
    case "unreachable":
      return new GaiaError(`${where} cannot be reached ${said}. Is the server running?`);
    case "limited":
      return new GaiaError(`${where} limits the rate of requests ${said}.`);
    case "refused":
      return new RequestRefused(`${where} refused the request ${said}.`);
    default:
      return new GaiaError(`${where} failed ${said}.`);
  }
}
