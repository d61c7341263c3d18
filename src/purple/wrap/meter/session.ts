import type { ServerResponse } from "node:http";
import { isDeepStrictEqual } from "node:util";
import { mapValues } from "es-toolkit";
import { alongside } from "../../../core/attempt/context.js";
import type { AttemptContext } from "../../../core/contract/attempt.js";
import { messageOf } from "../../../core/contract/errors.js";
import { Failure, stopsRun } from "../../../core/contract/failure.js";
import type { EndedBy } from "../../../core/contract/solver.js";
import type { Emit } from "../../../core/contract/trace.js";
import { messageText } from "../../../core/contract/transcript.js";
import { reusable } from "../../../core/model/adapters/encode.js";
import { BrokenStream } from "../../../core/model/endpoint/endpoint.js";
import { isLastEvent } from "../../../core/model/endpoint/streams.js";
import type { StreamEvent } from "../../../core/net/event-stream.js";
import { briefly, Scope } from "../../../core/process/waiting.js";
import type { Host } from "../../../core/settings/host.js";
import { answerRedactor, redactor } from "../../../core/settings/secrets.js";
import { isRecord, type Json, recordOf, recordsOf } from "../../../core/text/json.js";
import type { Allowance } from "../../agent/limits.js";
import { Recorder } from "./recorder.js";
import { readRequest } from "./requests.js";
import { sendError, sendEvents, sendJson } from "./send.js";
import { type AgentRequest, UnservedApi, type Upstream } from "./upstream.js";

export interface SessionOptions {
  allowance: Allowance;
  context: AttemptContext;
  /** Kills the command. */
  stop(reason: unknown): void;
  host: Host;
}

/** Why a command was killed that would not stop at a limit. */
class LimitIgnored extends Error {}

/** After a limit, the command has this long, and this many refusals, to print an answer. */
const GRACE_MS = 30_000;
const MAX_REFUSALS = 10;
const LAST_CALL_MS = 2000;
/** These events open a stream and hold no output, so a fault after them can still be retried unseen. */
const OPENING_EVENT = /^(message_start|ping|keepalive|response\.(created|queued|in_progress))$/;
const UNMETERED_NOTE =
  "The command got no reply through the meter. If it used a model, point it at OPENAI_BASE_URL, ANTHROPIC_BASE_URL or {base_url}.";

export class MeterSession {
  readonly recorder: Recorder;
  #limit: "steps" | "cost" | undefined;
  readonly #calls = new Set<Promise<void>>();
  /** By request, the endpoint's trouble that the agent saw. It is forgotten if the same request passes later. */
  readonly #trouble = new Map<string, string>();
  #latestBody: Json = {};
  #steps = 0;
  #refusals = 0;
  #grace: NodeJS.Timeout | undefined;
  #unserved: UnservedApi | undefined;

  constructor(
    private readonly upstream: Upstream,
    private readonly options: SessionOptions,
  ) {
    this.recorder = new Recorder(options.context.emit, redactor(options.host));
  }

  async handle(request: AgentRequest, response: ServerResponse): Promise<void> {
    this.#latestBody = withEarlierItems(request.body, this.#latestBody);
    const asked = { ...request, body: this.#latestBody };
    const call = alongside(this.options.context, (context) => this.#handle(asked, response, context));
    this.#calls.add(call);
    await call.finally(() => this.#calls.delete(call));
  }

  /** Waits for the command's run, and says what ended it. It throws if there is no reply to score. */
  async endingOf(running: Promise<void>): Promise<EndedBy | null> {
    const { signal, emit } = this.options.context;
    const failure = await running.catch((error: unknown) => error);
    clearTimeout(this.#grace);
    await briefly(Promise.all(this.#calls), signal.aborted ? 0 : LAST_CALL_MS);
    const isMetered = this.recorder.usage() !== null;
    if (this.#unserved && !isMetered) throw new Failure("fatal", this.#unserved.message);
    await this.#refuseIfSpoiled();
    const { aborted, reason } = signal;
    if (aborted && !(reason instanceof LimitIgnored) && (failure || stopsRun(reason))) throw reason;
    // An agent that crashes when it is refused a call has run out of steps or money. That is no error to be retried.
    if (failure && !this.#limit) throw failure;
    if (!isMetered) emit({ type: "note", kind: "info", text: UNMETERED_NOTE });
    return this.#limit ?? (isMetered ? "answer" : null);
  }

  async #refuseIfSpoiled(): Promise<void> {
    const { context } = this.options;
    const { signal } = context;
    const [trouble] = this.#trouble.values();
    if (trouble === undefined || context.maxWait === undefined || stopsRun(signal.reason)) return;
    const spoiled = new Failure("spoiled", `The command met trouble at the model's endpoint. ${trouble}`);
    // An agent gives up sooner than we do. Without this wait, it would use up its repeats within one outage.
    if (!signal.aborted) await this.upstream.service.untilUp(spoiled, { ...context, emit: this.recorder.emit });
    throw spoiled;
  }

  async #handle(asked: AgentRequest, response: ServerResponse, context: AttemptContext): Promise<void> {
    const { recorder } = this;
    const limit = this.#reachedLimit();
    const request = recorder.request(readRequest[asked.api](asked.body), asked.body, limit);
    if (limit) return this.#refuse(limit, response);
    const key = `${request.messages.length} ${messageText(request.messages.at(-1) ?? { role: "user" })}`;
    const scope = new Scope(context.signal);
    const emit: Emit = (event) => {
      if (event.type === "note" && event.kind === "retry") this.#trouble.set(key, event.text);
      recorder.emit(event);
    };
    const redact = answerRedactor(this.options.host);
    let held: StreamEvent[] = [];
    const ready: StreamEvent[] = [];
    const passReady = (): void => {
      const events = ready.splice(0).map(({ event, data }) => ({ event, data: redact(data) }));
      if (events.length > 0) sendEvents(response, events);
    };
    const hasBegun = (): boolean => response.headersSent || ready.length > 0;
    /** The last event is held back, so that the agent's next request finds this one counted. */
    const onEvent = (event: StreamEvent): boolean => {
      const type = String(event.json.type);
      if (/^(message_start|response\.created)$/.test(type)) held = [];
      if (!isUnaskedUsage(event.json, asked.body)) held.push(event);
      if (isLastEvent(event) || (!hasBegun() && OPENING_EVENT.test(type))) return hasBegun();
      if (ready.length === 0) queueMicrotask(passReady);
      ready.push(...held.splice(0));
      return hasBegun();
    };

    this.#steps++;
    // A stream that has begun is read to its end, since only that says what it cost.
    response.once("close", () => response.headersSent || scope.abort());
    try {
      const started = context.clock.worked;
      const reply = await this.upstream.relay(asked, { ...context, signal: scope.signal, emit }, onEvent);
      recorder.reply(request, reply, { seconds: context.clock.worked - started, id: reply.id });
      if (reply.cut === "error") throw new BrokenStream("The reply broke off with an error.");
      this.#trouble.delete(key);
      if (reply.whole !== undefined && asked.sendReply) return asked.sendReply(response, redact(reply.whole));
      if (reply.whole !== undefined) return sendJson(response, 200, redact(reply.whole));
      ready.push(...held);
      passReady();
      response.end();
    } catch (error) {
      if (!scope.signal.aborted) this.#fail(error, key, response);
      if (!scope.signal.aborted || this.#trouble.has(key)) this.#steps--;
    } finally {
      scope.abort();
    }
  }

  #fail(error: unknown, key: string, response: ServerResponse): void {
    const text = redactor(this.options.host)(messageOf(error));
    this.recorder.emit({ type: "note", kind: "info", text });
    if (error instanceof BrokenStream) {
      this.#trouble.set(key, text);
      response.destroy();
      return;
    }
    if (error instanceof UnservedApi) this.#unserved = error;
    else if (stopsRun(error)) this.options.stop(error);
    // What is left after our retries is the endpoint's answer to this very request, which the agent may know how to handle.
    this.#trouble.delete(key);
    const { status = 502, body } = error instanceof Failure ? error.detail : {};
    if (body) sendJson(response, status, body);
    else sendError(response, error instanceof UnservedApi ? 404 : status, text);
  }

  #reachedLimit(): "steps" | "cost" | undefined {
    const { steps: maxSteps, cost: maxCost = Infinity } = this.options.allowance;
    if (this.#steps >= maxSteps) return "steps";
    const cost = maxCost < Infinity && this.recorder.usage()?.cost;
    return cost && cost >= maxCost ? "cost" : undefined;
  }

  /** Clients do not retry a 400. */
  #refuse(limit: "steps" | "cost", response: ServerResponse): void {
    const { allowance, stop } = this.options;
    const text = `This task has reached its limit of ${limit === "steps" ? `${allowance.steps} model calls` : `$${allowance.cost}`}.`;
    sendError(response, 400, text);
    if (++this.#refusals >= MAX_REFUSALS) stop(new LimitIgnored());
    if (this.#limit) return;
    this.#limit = limit;
    this.recorder.emit({ type: "note", kind: "last_call", text });
    this.#grace = setTimeout(() => stop(new LimitIgnored()), GRACE_MS);
  }
}

/** A request repeats the messages and tools of the one before, whose JSON is written already. */
function withEarlierItems(body: Json, earlier: Json): Json {
  return mapValues(body, (value, name) => {
    if (!Array.isArray(value)) return value;
    const known = recordsOf(earlier[name]);
    return value.map((item, at) =>
      isRecord(item) ? reusable(isDeepStrictEqual(item, known[at]) ? (known[at] ?? item) : item) : item,
    );
  });
}

/** A chat stream's chunk of usage has no choices, which an agent that did not ask for it may not expect. */
function isUnaskedUsage(event: Json, { stream_options }: Json): boolean {
  const isUsage = Array.isArray(event.choices) && recordsOf(event.choices).length === 0 && Boolean(event.usage);
  return isUsage && recordOf(stream_options).include_usage !== true;
}
