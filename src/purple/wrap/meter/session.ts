import type { ServerResponse } from "node:http";
import { messageText } from "../../../core/contract/context.js";
import { codeOf, FatalError, messageOf, SpoiledError } from "../../../core/contract/errors.js";
import type { Emit } from "../../../core/contract/trace.js";
import { abortable, Scope, secondsOn, termsOf } from "../../../core/process/waiting.js";
import type { Host } from "../../../core/settings/host.js";
import { answerRedactor, redactor } from "../../../core/settings/secrets.js";
import { type Json, recordOf, recordsOf } from "./json.js";
import { Recorder } from "./recorder.js";
import type { Relayed, StreamEvent } from "./relay.js";
import { readRequest } from "./requests.js";
import { reusingParts } from "./reuse.js";
import { sendError, sendEvent, sendJson } from "./send.js";
import { assemble } from "./streams.js";
import { type Call, UnservedApi, type Upstream } from "./upstream.js";

export interface SessionOptions {
  maxSteps: number;
  /** US dollars. */
  maxCost: number | undefined;
  /** The attempt's. Aborting it kills the command. */
  scope: Scope;
  emit: Emit;
  host: Host;
}

/** Why a command was killed that would not stop at a limit. */
export class LimitIgnored extends Error {}

export type AgentRequest = Pick<Call, "api" | "body" | "headers">;

/** After a limit, the command has this long, and this many refusals, to print an answer. */
const GRACE_MS = 30_000;
const MAX_REFUSALS = 10;
const LAST_CALL_MS = 2000;
const LAST_EVENT = /^(done|message_stop|response\.(completed|incomplete))$/;

/** One attempt's calls to the model: their limits, their trace, and the trouble that they met. */
export class MeterSession {
  readonly recorder: Recorder;
  /** The limit that refused a call. */
  limit: "steps" | "cost" | undefined;
  readonly #calls = new Set<Promise<void>>();
  /** By request, the endpoint's trouble that the agent saw. It is forgotten if the same request passes later. */
  readonly #trouble = new Map<string, string>();
  #latest: Json = {};
  #steps = 0;
  #cost = 0;
  #refusals = 0;
  #grace: NodeJS.Timeout | undefined;
  #unserved: UnservedApi | undefined;

  constructor(
    private readonly upstream: Upstream,
    private readonly options: SessionOptions,
  ) {
    this.recorder = new Recorder(options.emit, redactor(options.host));
  }

  async handle(request: AgentRequest, response: ServerResponse): Promise<void> {
    this.#latest = reusingParts(request.body, this.#latest);
    const call = this.#handle({ ...request, body: this.#latest }, response);
    this.#calls.add(call);
    await call.finally(() => this.#calls.delete(call));
  }

  /** Call it when the command has ended. It throws if the attempt must not be scored. */
  async finish(): Promise<void> {
    const { signal } = this.options.scope;
    clearTimeout(this.#grace);
    await abortable(Promise.all(this.#calls), AbortSignal.timeout(signal.aborted ? 0 : LAST_CALL_MS)).catch(() => {});
    if (this.#unserved && !this.recorder.usage()) throw this.#unserved;
    const [trouble] = this.#trouble.values();
    if (trouble === undefined || !termsOf(signal)?.evaluator) return;
    // An agent gives up sooner than we do. Without this wait, it would use up its repeats within one outage.
    if (!signal.aborted) await this.upstream.untilUp(signal);
    throw new SpoiledError(`The command met trouble at the model's endpoint (${trouble}).`);
  }

  async #handle({ api, body, headers }: AgentRequest, response: ServerResponse): Promise<void> {
    const { recorder } = this;
    const sent = readRequest[api](body);
    const limit = this.#reachedLimit();
    const request = recorder.request(sent, body, { isRefused: limit !== undefined });
    if (limit) return this.#refuse(limit, response);
    const question = messageText(request.messages.at(-1) ?? { role: "user" });
    const key = `${request.messages.length} ${question}`;
    const scope = new Scope(this.options.scope.signal);
    const emit: Emit = (event) => {
      if (event.type === "note" && event.kind === "retry") this.#trouble.set(key, event.text);
      recorder.emit(event);
    };
    const call: Call = { api, body, headers, question, signal: scope.signal, emit };
    const started = secondsOn(scope.signal);
    const record = (json: Json | undefined, { headers: received }: Relayed): void => {
      const reply = this.upstream.read(api, json, received);
      if (!reply || reply.cut === "error") throw new Error("the reply broke off");
      this.#trouble.delete(key);
      recorder.reply(request, reply, {
        seconds: secondsOn(scope.signal) - started,
        id: api === "responses" && json?.id,
      });
      this.#charge(reply.tokens.cost);
    };

    this.#steps++;
    // A stream that has begun is read to its end, since only that says what it cost.
    response.once("close", () => response.headersSent || scope.abort());
    try {
      await this.#pass({ call, key }, await this.upstream.send(call), response, record);
    } catch (error) {
      if (!scope.signal.aborted) this.#fail(error, { call, key }, response);
      if (!scope.signal.aborted || this.#trouble.has(key)) this.#steps--;
    } finally {
      scope.abort();
    }
  }

  /** A reply is recorded before its end is sent, so that the agent's next request finds it counted. */
  async #pass(
    { call: { api, body }, key }: { call: Call; key: string },
    relayed: Relayed,
    response: ServerResponse,
    record: (json: Json | undefined, relayed: Relayed) => void,
  ): Promise<void> {
    const redact = answerRedactor(this.options.host);
    if ("text" in relayed) {
      record(relayed.json, relayed);
      return sendJson(response, 200, redact(relayed.text));
    }
    const events: Json[] = [];
    const take = (event: StreamEvent): void => {
      const isLast = LAST_EVENT.test(String(event.json.type));
      events.push(event.json);
      if (isLast) record(assemble[api](events), relayed);
      if (!isUnaskedUsage(event.json, body)) sendEvent(response, { ...event, data: redact(event.data) });
      if (isLast) response.end();
    };
    for (const event of relayed.head) take(event);
    try {
      for await (const event of this.#watched(relayed.rest, key, response)) if (!response.writableEnded) take(event);
    } catch (error) {
      if (!response.writableEnded) throw error;
    }
    if (!response.writableEnded) record(assemble[api](events), relayed);
    response.end();
  }

  /** A long silence may be a think, so the stream stays open. It is trouble only if the reply never ends. */
  async *#watched(
    events: AsyncIterable<StreamEvent>,
    key: string,
    response: ServerResponse,
  ): AsyncIterable<StreamEvent> {
    const seconds = this.upstream.silence.seconds(termsOf(this.options.scope.signal)?.timeout ?? Infinity);
    const timer = setTimeout(() => {
      if (response.writableEnded || response.destroyed) return;
      const text = `silent for ${Math.round(seconds)} s`;
      this.recorder.emit({ type: "note", kind: "info", text: `The endpoint's stream has been ${text}.` });
      this.#trouble.set(key, `a stream was ${text}`);
    }, seconds * 1000);
    try {
      for await (const event of events) {
        timer.refresh();
        yield event;
      }
    } finally {
      clearTimeout(timer);
    }
  }

  #fail(error: unknown, { call, key }: { call: Call; key: string }, response: ServerResponse): void {
    const redact = redactor(this.options.host);
    if (response.headersSent) {
      const text = redact(codeOf(error) ?? messageOf(error));
      this.recorder.emit({ type: "note", kind: "info", text: `The endpoint's stream broke: ${text}` });
      this.#trouble.set(key, text);
      response.destroy();
      return;
    }
    if (error instanceof UnservedApi) this.#unserved = error;
    else if (error instanceof FatalError) this.options.scope.abort(error);
    // What is left after our retries is the endpoint's answer to this very request.
    this.#trouble.delete(key);
    this.recorder.emit({ type: "note", kind: "info", text: messageOf(error) });
    if (call.refusal) sendJson(response, call.refusal.status ?? 502, redact(call.refusal.body));
    else sendError(response, 502, redact(messageOf(error)));
  }

  #reachedLimit(): MeterSession["limit"] {
    const { maxSteps, maxCost = Infinity } = this.options;
    if (this.#steps >= maxSteps) return "steps";
    return this.#cost > 0 && this.#cost >= maxCost ? "cost" : undefined;
  }

  #charge(cost: number | null): void {
    this.#cost += cost ?? 0;
    if (cost === null && this.options.maxCost !== undefined)
      this.options.scope.abort(
        new FatalError("--max-cost cannot be kept, because the model has no known price. Give --prices."),
      );
  }

  /** Clients do not retry a 400. */
  #refuse(limit: "steps" | "cost", response: ServerResponse): void {
    const { maxSteps, maxCost, scope } = this.options;
    const text = `This task has reached its limit of ${limit === "steps" ? `${maxSteps} model calls` : `$${maxCost}`}.`;
    sendError(response, 400, text);
    if (++this.#refusals >= MAX_REFUSALS) scope.abort(new LimitIgnored());
    if (this.limit) return;
    this.limit = limit;
    this.recorder.emit({ type: "note", kind: "last_call", text });
    this.#grace = setTimeout(() => scope.abort(new LimitIgnored()), GRACE_MS);
  }
}

/** A chat stream's chunk of usage has no choices, which an agent that did not ask for it may not expect. */
function isUnaskedUsage(event: Json, { stream_options }: Json): boolean {
  const isUsage = Array.isArray(event.choices) && recordsOf(event.choices).length === 0 && Boolean(event.usage);
  return isUsage && recordOf(stream_options).include_usage !== true;
}
