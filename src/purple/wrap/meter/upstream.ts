import { FatalError } from "../../../core/contract/errors.js";
import { type Model, type ModelReply, type ModelRequest, NO_TOKENS, replyOf } from "../../../core/contract/model.js";
import type { ModelInfo } from "../../../core/contract/profile.js";
import type { Emit } from "../../../core/contract/trace.js";
import { encodeJson, recycle } from "../../../core/model/adapters/encode.js";
import { adapters } from "../../../core/model/adapters/index.js";
import { EndpointModel } from "../../../core/model/endpoint-model.js";
import { merged } from "../../../core/model/extra-body.js";
import { EndpointFault } from "../../../core/model/faults.js";
import { priceOf } from "../../../core/model/pricing.js";
import type { Probed } from "../../../core/model/probe.js";
import { adapt, type Quirks, samplingFor } from "../../../core/model/quirks.js";
import { RetryingModel, type RetryOptions } from "../../../core/model/trouble/retries.js";
import { SilenceLimit } from "../../../core/model/trouble/silence.js";
import type { Fetch } from "../../../core/net/http.js";
import { streamingFetch } from "../../../core/net/loopback.js";
import { abortable, Scope } from "../../../core/process/waiting.js";
import type { Endpoint, ModelSettings } from "../../../core/settings/model.js";
import { redactor } from "../../../core/settings/secrets.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import type { Json } from "./json.js";
import { Refusal, type Relayed, relay } from "./relay.js";
import { type RelayedApi, ROUTES } from "./routes.js";
import { withOurSampling } from "./sampling.js";

/** One request of the agent's. */
export interface Call {
  api: RelayedApi;
  body: Json;
  headers: Record<string, string>;
  /** Tells one task's requests from another's. */
  question: string;
  /** Ends the call, a stream included. */
  signal: AbortSignal;
  emit: Emit;
  /** Set to the endpoint's latest error response. */
  refusal?: Refusal | undefined;
}

/** The endpoint lacks the API that the agent asked for. The agent may go on to try another. */
export class UnservedApi extends FatalError {}

interface RelayRequest extends ModelRequest {
  call?: Call;
}

/** The real endpoint, shared by all attempts. Its trouble is waited out as it is for our executor. */
export class Upstream {
  readonly info: ModelInfo;
  /** For a stream that has begun, which cannot be sent again. */
  readonly silence: SilenceLimit;
  readonly #model: Model;
  readonly #fetch: Fetch;
  readonly #quirks = new Map<RelayedApi, Quirks>();

  constructor(
    private readonly endpoint: ModelSettings & Endpoint,
    private readonly probed: Probed,
    private readonly settings: PurpleSettings,
    wait?: RetryOptions["wait"],
  ) {
    const { info, isClaude } = probed;
    this.info = info;
    this.silence = new SilenceLimit(info);
    this.#fetch = streamingFetch(settings.host);
    // A request without a call is a check of the endpoint's health.
    const checks = new EndpointModel(info, { ...endpoint, isClaude }, settings.host);
    const reply = (request: RelayRequest): Promise<ModelReply> =>
      request.call ? this.#sendOnce(request.call, request.signal) : checks.reply(request);
    this.#model = new RetryingModel({ info, reply }, { endpoint, redact: redactor(settings.host), wait });
  }

  async send(call: Call): Promise<Relayed> {
    const { question, signal, emit } = call;
    const request: RelayRequest = { messages: [{ role: "user", text: question }], tools: [], signal, emit, call };
    return (await this.#model.reply(request)).message.raw?.data as Relayed;
  }

  /** Resolves when the endpoint answers, and rejects if its outage is too long. */
  async untilUp(signal: AbortSignal): Promise<void> {
    await this.#model.reply({ messages: [{ role: "user", text: "Reply with OK." }], tools: [], signal, emit() {} });
  }

  /** With its cost. Undefined when the body is no reply in that format. */
  read(api: RelayedApi, body: unknown, headers: Headers): ModelReply | undefined {
    const reply = adapters[api].read(body);
    if (!reply) return undefined;
    this.silence.learn(reply);
    const stated = {
      ...reply.tokens,
      cost: reply.tokens.cost ?? (Number(headers.get("x-litellm-response-cost")) || null),
    };
    const { prices: listed, catalog } = this.probed;
    return { ...reply, tokens: { ...stated, cost: priceOf(stated, { given: this.settings.prices, listed, catalog }) } };
  }

  /** `signal` ends only the wait for a reply, so that a stream outlives a second copy of its request. */
  async #sendOnce(call: Call, signal: AbortSignal): Promise<ModelReply> {
    const scope = new Scope(call.signal);
    try {
      const data = await abortable(this.#sendAdapting(call, scope.signal), signal);
      const reply =
        "json" in data
          ? adapters[call.api].read(data.json)
          : replyOf({ text: "", thinking: "", calls: [], tokens: NO_TOKENS });
      if (!reply) throw new EndpointFault(`The reply is not in the "${call.api}" format.`, 502);
      return replyOf(reply, { format: "relayed", data });
    } catch (error) {
      scope.abort();
      call.refusal = error instanceof Refusal ? error : undefined;
      if (call.api === this.endpoint.api || ![404, 405].includes(call.refusal?.status ?? 0)) throw error;
      const remedy = "Set the agent to an API that the endpoint has, or put a gateway such as LiteLLM between them.";
      throw new UnservedApi(
        `The command calls ${ROUTES[call.api]}, which the model's endpoint does not serve. ${remedy}`,
      );
    }
  }

  /** Only a refusal of our own sampling is adapted to. Any other is the agent's to handle. */
  async #sendAdapting({ api, body, headers, emit }: Call, signal: AbortSignal): Promise<Relayed> {
    const { name: model, server } = this.info;
    let quirks = this.#quirks.get(api) ?? this.#firstQuirks(api);
    for (;;) {
      const ours = withOurSampling(api, body, { model, server, isClaude: this.probed.isClaude, ...quirks });
      const sent = encodeJson(merged(ours, this.endpoint.extraBody));
      try {
        const relayed = await relay(this.#fetch, this.endpoint, {
          api,
          route: ROUTES[api],
          body: sent,
          headers,
          signal,
        });
        recycle(sent);
        this.#quirks.set(api, quirks);
        return relayed;
      } catch (fault) {
        if (!(fault instanceof Refusal)) throw fault;
        const request = { messages: [], tools: [], signal, emit };
        const { note = "", quirks: next } = adapt({ fault, quirks, request, sent, isApiFixed: false }) ?? {};
        const isOurs = next?.sampling !== quirks.sampling || next.without.at(-1) === "adaptive_thinking";
        if (next?.api !== api || !isOurs) throw fault;
        quirks = next;
        emit({ type: "note", kind: "adapted", text: note, sent: { api, ...quirks.sampling } });
      }
    }
  }

  #firstQuirks(api: RelayedApi): Quirks {
    const sampling = samplingFor(api, { ...this.info.sampling, ...this.endpoint.sampling });
    return { api, sampling, without: [] };
  }
}
