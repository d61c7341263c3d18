import { SharedService } from "../../attempt/service.js";
import type { AttemptContext, Clock } from "../../contract/attempt.js";
import { Failure, type FailureKind } from "../../contract/failure.js";
import { eventReader, type StreamEvent } from "../../net/event-stream.js";
import { type HttpReply, networkFailure, request, USER_AGENT } from "../../net/http.js";
import { abortable, Scope } from "../../process/waiting.js";
import type { Host } from "../../settings/host.js";
import { type Address, type Api, isGeminiApi, providerAt, ROUTES } from "../../settings/model.js";
import { publicUrl, redactor } from "../../settings/secrets.js";
import { strictJson } from "../../text/json.js";
import { Billing, type Paid, type PriceSources } from "./billing.js";
import { type EndpointNames, explain, failureIn } from "./faults.js";
import { type Begun, SilenceWatch } from "./silence.js";
import { assemble, errorIn, isLastEvent, isWaitingEvent } from "./streams.js";

/** One form of a request, and how to read its reply. */
export interface Wire<T> {
  /** A wire format, or the path of another route. */
  route: Api | `/${string}`;
  body: Uint8Array;
  headers?: Record<string, string>;
  /** The provider may keep it waiting for minutes. Until its reply begins, that is off the clock and no silence. */
  isQueued?: boolean;
  /** Undefined when the body is no reply in this format. `text` is absent for a stream. */
  read(body: unknown, text?: string): T | undefined;
}

export interface EndpointRequest<T> {
  /** Called for each try. */
  write(): Wire<T>;
  /** True when `write` will now give a request that may pass. */
  adapt?(refusal: Failure): boolean;
  flawIn?(reply: T): { kind: FailureKind; said: string; window?: number } | undefined;
  purpose?: string | undefined;
  /** Gets a stream's events as they come. It gives true once it has passed some on, after which no new try can follow. */
  onEvent?(event: StreamEvent): boolean;
}

export interface EndpointOptions extends PriceSources {
  address: Address;
  host: Host;
  /** It is known to think, or to read its prompts slowly. */
  isSlow?: boolean;
  /** A small request that no task's content can spoil. */
  check(): EndpointRequest<Paid>;
}

/** A stream broke off after some of it had been passed on. */
export class BrokenStream extends Error {}

/** A response with its whole text, or a stream that has begun. */
type Opened = HttpReply & { text?: string };

const CHECK_SECONDS = 60;
/** As long as OpenAI advises a client of its flex tier to wait. */
const MAX_QUEUE_SECONDS = 900;

/** A model's server. Every call to a model goes through `send`, which paces, retries, watches for silence and prices it. */
export class Endpoint {
  readonly billing: Billing;
  readonly service: SharedService;
  readonly #silence: SilenceWatch;
  readonly #names: EndpointNames;
  /** The latest refusal, unless a reply has come since. */
  #refusal: { attempt: Clock; replies: number } | undefined;

  constructor(private readonly options: EndpointOptions) {
    const { address, host, model, check, isSlow = false } = options;
    const who = `The model's endpoint at ${publicUrl(address.baseUrl)}`;
    const { keyName, prefix, apiKey } = address;
    this.#names = { who, model, keyName, prefix, hasKey: Boolean(apiKey), redact: redactor(host) };
    this.billing = new Billing(options);
    this.service = new SharedService({
      check: (context) => this.sendOnce({ ...check(), purpose: "check" }, context),
      waitsFromStart: ["limited"],
      reconsider: (failure, context) => this.#reconsider(failure, context),
    });
    this.#silence = new SilenceWatch(this.service.health, who, isSlow);
  }

  send<T extends Paid>(request: EndpointRequest<T>, context: AttemptContext): Promise<T> {
    return this.service.call(() => this.#sendAdapting(request, context), context);
  }

  /** For a caller that deals with the service's trouble and silence itself. */
  sendOnce<T extends Paid>(request: EndpointRequest<T>, context: AttemptContext): Promise<T> {
    return this.#sendAdapting(request, context, true);
  }

  async #sendAdapting<T extends Paid>(
    request: EndpointRequest<T>,
    context: AttemptContext,
    isOnce = false,
  ): Promise<T> {
    const flawIn = (reply: T): Failure | undefined => {
      const flaw = request.flawIn?.(reply);
      return flaw && explain(flaw.kind, flaw, this.#names);
    };
    for (;;) {
      const wire = request.write();
      const send = (): Promise<T> => this.#post(wire, request, context, isOnce);
      try {
        return await this.billing.call({ size: wire.body.length, purpose: request.purpose, send, flawIn }, context);
      } catch (failure) {
        if (!(failure instanceof Failure && failure.detail.status && request.adapt?.(failure))) throw failure;
      }
    }
  }

  async #post<T extends Paid>(
    wire: Wire<T>,
    { onEvent }: EndpointRequest<T>,
    context: AttemptContext,
    isOnce: boolean,
  ): Promise<T> {
    const { response, seconds = 0, scope } = await this.#firstResponse(wire, context, isOnce);
    using _ = scope;
    const { text, headers } = response;
    const stream = text === undefined ? await this.#readStream(response, wire, onEvent, context) : undefined;
    const body = stream ? stream.body : (strictJson(text ?? "") ?? text);
    const failure = failureIn(body, response, this.#names);
    if (failure) throw failure;
    const reply = wire.read(body, text);
    if (!reply) throw explain("broken", { said: `The reply is not in the "${wire.route}" format.` }, this.#names);
    if (!isOnce) this.#silence.learn(Math.max(seconds, stream?.seconds ?? 0));
    this.#silence.isSlow ||= Boolean(
      reply.tokens.reasoning || ("thinking" in reply && reply.thinking) || reply.text?.includes("</think>"),
    );
    // LiteLLM says 0 for a model that it has no price for.
    const cost = reply.tokens.cost ?? (Number(headers["x-litellm-response-cost"]) || null);
    return { ...reply, tokens: { ...reply.tokens, cost } };
  }

  async #firstResponse(wire: Wire<unknown>, context: AttemptContext, isOnce: boolean): Promise<Begun<Opened>> {
    if (isOnce) return { response: await this.#open(wire, context.signal) };
    if (!wire.isQueued) return this.#silence.firstResponse((scope) => this.#open(wire, scope), context);
    const scope = new Scope(context.signal);
    try {
      return { response: await this.#inQueue(this.#open(wire, scope), context), scope };
    } catch (error) {
      scope.abort();
      throw error;
    }
  }

  #inQueue<T>(begun: Promise<T>, context: AttemptContext): Promise<T> {
    const tooLong = new Failure("busy", `${this.#names.who} kept a request waiting for ${MAX_QUEUE_SECONDS} s.`);
    begun.catch(() => {});
    return context.wait({ kind: "rate_limit", reason: "A request waits in the flex tier's queue." }, async (signal) => {
      using scope = new Scope(signal).abortAfter(MAX_QUEUE_SECONDS, tooLong);
      return await abortable(begun, scope.signal);
    });
  }

  async #open({ route, body, headers }: Wire<unknown>, signal: AbortSignal | Scope): Promise<Opened> {
    const { address, host } = this.options;
    const { baseUrl, apiKey, query } = address;
    const isGemini = route.endsWith(":generateContent") && isGeminiApi(baseUrl);
    // Azure's Responses lies beside its deployments, and only the route without an api-version has it for certain.
    const isAzureResponses =
      route === "responses" && "api-version" in query && /\/openai(\/deployments\/[^/]+)?$/.test(baseUrl);
    const root = baseUrl.replace(/\/openai(\/deployments\/[^/]+)?$/, "");
    const base = isGemini ? root : isAzureResponses ? `${root}/openai/v1` : baseUrl;
    const search = new URLSearchParams(query);
    if (isAzureResponses) search.delete("api-version");
    const usesBearer = !isGemini && !(route === "anthropic" && providerAt(baseUrl) === "anthropic");
    const isAnthropic = route === "anthropic";
    const all = {
      "content-type": "application/json",
      ...USER_AGENT,
      ...(isAnthropic && { "anthropic-version": "2023-06-01", ...(apiKey && { "x-api-key": apiKey }) }),
      ...(apiKey && isGemini && { "x-goog-api-key": apiKey }),
      ...(apiKey && usesBearer && { authorization: `Bearer ${apiKey}` }),
      ...headers,
      ...address.headers,
    };
    try {
      const url = base + (route in ROUTES ? ROUTES[route as Api] : route) + (search.size > 0 ? `?${search}` : "");
      const response = await request(host, url, { method: "POST", headers: all, body, signal });
      const isStream = route in ROUTES && String(response.headers["content-type"]).includes("text/event-stream");
      return isStream && response.status < 300 ? response : { ...response, text: await response.body.text() };
    } catch (error) {
      throw signal.reason ?? networkFailure(this.#names.who, error);
    }
  }

  async #readStream(
    response: HttpReply,
    { route, isQueued }: Wire<unknown>,
    onEvent: EndpointRequest<Paid>["onEvent"],
    context: AttemptContext,
  ): Promise<{ body: unknown; seconds: number }> {
    const [events, eventsIn] = [[] as StreamEvent["json"][], eventReader()];
    let isPassedOn = false;
    const take = (event: StreamEvent): boolean => {
      const error = errorIn(event);
      const failure = error ? failureIn({ type: "error", error }, response, this.#names) : undefined;
      if (failure) throw failure;
      events.push(event.json);
      if (onEvent?.(event)) isPassedOn = true;
      return isLastEvent(event);
    };
    const chunks = response.body.iterator({ destroyOnReturn: false });
    let [hasBegun, hasEnded] = [false, false];
    const readUntil = async (isEnough: () => boolean, heard = (): void => {}): Promise<void> => {
      while (!hasEnded && !isEnough()) {
        const { done, value } = await chunks.next();
        heard();
        const latest = done ? [] : eventsIn(value);
        hasBegun ||= !latest.every(isWaitingEvent);
        hasEnded = done || latest.some(take);
      }
    };
    const read = async (heard: () => void): Promise<{ body: unknown }> => {
      await readUntil(() => false, heard);
      await chunks.return?.();
      const body = assemble[route as Api](events);
      if (!body) throw explain("broken", { said: "The stream ended early." }, this.#names);
      // Keeps the connection for the next request.
      response.body.dump({ limit: 2 ** 16, signal: AbortSignal.timeout(1000) }).catch(() => {});
      return { body };
    };
    try {
      const begun = isQueued && readUntil(() => hasBegun);
      if (begun) await this.#inQueue(begun, context);
      return await this.#silence.untilEnd(read, context);
    } catch (error) {
      response.body.destroy();
      context.signal.throwIfAborted();
      const failure = error instanceof Failure ? error : networkFailure(this.#names.who, error);
      throw isPassedOn ? new BrokenStream(failure.message) : failure;
    }
  }

  async #reconsider(failure: Failure, context: AttemptContext): Promise<Failure> {
    const { kind, detail } = failure;
    const { replies } = this.service.health;
    if (kind === "crowded") return explain("overflow", detail, this.#names);
    // A model that has been answering has hardly ceased to exist.
    if (kind === "model" && replies > 0 && !(await this.#refusesCheck(failure, context)))
      return explain("refused", detail, this.#names);
    if (kind !== "refused") return failure;
    // A refusal is worded in endless ways. It is the account's when two tasks in a row get one, and a check does too.
    const [earlier, attempt] = [this.#refusal, context.clock.root];
    if (earlier?.replies !== replies) this.#refusal = { attempt, replies };
    if (earlier?.replies !== replies || earlier.attempt === attempt || !(await this.#refusesCheck(failure, context)))
      return failure;
    const said = `(${detail.status}: ${detail.said})`;
    const message = `${this.#names.who} refuses every request ${said}. Check the account and the model's settings.`;
    return new Failure("fatal", message, detail);
  }

  async #refusesCheck({ detail }: Failure, context: AttemptContext): Promise<boolean> {
    using scope = new Scope(context.signal).abortAfter(CHECK_SECONDS, new Error("The check got no reply."));
    const failure = await this.service.health.check(context, scope.signal).catch(() => undefined);
    return detail.status !== undefined && failure?.detail.status === detail.status;
  }
}
