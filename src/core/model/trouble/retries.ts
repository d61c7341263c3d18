import { FatalError, type GaiaError, OutageError, SpoiledError } from "../../contract/errors.js";
import type { Model, ModelReply, ModelRequest } from "../../contract/model.js";
import type { WaitCause } from "../../contract/solver.js";
import { TaskClock } from "../../process/task-clock.js";
import { backoff, Scope, secondsOn, sleep, type TaskTerms, termsOf } from "../../process/waiting.js";
import { EndpointFault, type FaultKind, isTrouble, kindOf } from "../faults.js";
import { type EndpointNames, explain, quote, whereOf } from "./explain.js";
import { EndpointHealth } from "./health.js";
import { withResending } from "./silence.js";
import { Throttle } from "./throttle.js";

/**
 * How often a request may fail while the endpoint works for others, and the longest pause between its tries. No credit is
 * doubted in the middle of a run, since some providers word a passing throttle in the same way.
 */
const PATIENCE: Partial<Record<FaultKind, { strikes: number; maxPauseMs: number }>> = {
  limited: { strikes: 10, maxPauseMs: 20_000 },
  busy: { strikes: 8, maxPauseMs: 5000 },
  passing: { strikes: 6, maxPauseMs: 2000 },
  unreachable: { strikes: 6, maxPauseMs: 2000 },
  credit: { strikes: 3, maxPauseMs: 2000 },
  crowded: { strikes: 3, maxPauseMs: 2000 },
  generation: { strikes: 4, maxPauseMs: 0 },
};
const FIRST_PAUSE_MS = 250;
const FAILURES_BEFORE_CHECK = 4;
/** A longer Retry-After is an outage. */
const MAX_RATE_PAUSE_SECONDS = 60;
/** An endpoint that has never given a reply is more likely set up wrongly than down. */
const FIRST_REPLY_SECONDS = 15;
const CHECK_SECONDS = 60;

export interface RetryOptions extends EndpointNames {
  wait?: typeof sleep | undefined;
}

/** One request's failures so far. */
interface Failures {
  count: number;
  /** Failures that the endpoint's state does not explain. */
  strikes: number;
  /** The endpoint's count of replies at the latest failure. */
  replies?: number;
}

/**
 * Sees a request through the endpoint's trouble. Under our evaluator the task's clock stands meanwhile, and a request
 * that cannot be got through ends the attempt, to be run again. Under any other, the agent is left to answer as best it can.
 */
export class RetryingModel implements Model {
  readonly info: Model["info"];
  readonly #model: Model;
  readonly #health: EndpointHealth;
  readonly #throttle = new Throttle();
  /** The latest refusal, unless a reply has come since. */
  #refusal: { task: TaskTerms | undefined; replies: number } | undefined;

  constructor(
    model: Model,
    private readonly options: RetryOptions,
  ) {
    this.info = model.info;
    this.#health = new EndpointHealth(model, options.wait);
    this.#model = withResending(model, this.#health, whereOf(options));
  }

  async reply(request: ModelRequest): Promise<ModelReply> {
    const { signal } = request;
    const failures: Failures = { count: 0, strikes: 0 };
    for (;;) {
      signal.throwIfAborted();
      const turn = this.#throttle.turn(signal);
      if (turn) await offTheClock(signal, { kind: "rate_limit", reason: "Requests are paced." }, turn);
      const [sentAt, started] = [performance.now(), secondsOn(signal)];
      try {
        const reply = await this.#model.reply(request);
        if (reply.cut === "error") throw new EndpointFault("The reply broke off with an error.", 502);
        this.#health.noteReply();
        this.#throttle.accepted(sentAt);
        return reply;
      } catch (fault) {
        signal.throwIfAborted();
        if (!(fault instanceof EndpointFault)) throw fault;
        const kind = kindOf(fault);
        // A request that is refused while others pass says nothing more about the pace.
        if (kind === "limited" && failures.strikes < 2) this.#throttle.refused(sentAt);
        const terms = termsOf(signal);
        if (isTrouble(kind) && terms?.evaluator) terms.clock.refund(secondsOn(signal) - started);
        await this.#recover(fault, kind, failures, request);
      }
    }
  }

  /** Resolves when the request is worth sending again. */
  async #recover(fault: EndpointFault, kind: FaultKind, failures: Failures, request: ModelRequest): Promise<void> {
    const { signal, emit } = request;
    const othersGotThrough = this.#health.replies > (failures.replies ?? Infinity);
    if (othersGotThrough || !isTrouble(kind)) failures.strikes++;
    failures.count++;
    failures.replies = this.#health.replies;
    const patience = kind === "credit" && this.#health.replies === 0 ? undefined : PATIENCE[kind];
    if (!patience || failures.strikes >= patience.strikes) throw await this.#giveUp(fault, kind, request);

    emit({ type: "note", kind: "retry", text: quote(fault, this.options) });
    const { message: reason } = this.#explain(fault, kind);
    const asked = fault.detail.retryAfter;
    const pause =
      asked === undefined ? backoff(failures.count, FIRST_PAUSE_MS, patience.maxPauseMs) : Math.min(asked, 3600) * 1000;
    const isRateLimit =
      !isTrouble(kind) || othersGotThrough || (kind === "limited" && pause <= MAX_RATE_PAUSE_SECONDS * 1000);
    const { wait = sleep } = this.options;
    await offTheClock(signal, { kind: isRateLimit ? "rate_limit" : "outage", reason }, wait(pause, signal));
    if (!isTrouble(kind) || failures.count < FAILURES_BEFORE_CHECK || this.#health.replies > failures.replies) return;
    await offTheClock(signal, { kind: "outage", reason }, this.#untilUp(kind, reason, signal));
    // A check that passes just before the request fails again says more than another task's success.
    failures.strikes++;
  }

  async #untilUp(kind: FaultKind, reason: string, signal: AbortSignal): Promise<void> {
    const evaluator = termsOf(signal)?.evaluator;
    const isUntried = this.#health.replies === 0 && kind !== "limited";
    // On a clock of its own, since the task's stands.
    const scope = new Scope(signal, { clock: new TaskClock() });
    if (isUntried && FIRST_REPLY_SECONDS < (evaluator?.maxWait ?? Infinity))
      scope.abortAfter(FIRST_REPLY_SECONDS, new FatalError(`${reason} It has not given one reply yet.`));
    else if (evaluator) scope.abortAfter(evaluator.maxWait, new OutageError(reason));
    try {
      await this.#health.untilUp(scope.signal);
    } catch (error) {
      if (error instanceof OutageError) evaluator?.endAttempt(error);
      throw error;
    } finally {
      scope.end();
    }
  }

  async #giveUp(fault: EndpointFault, kind: FaultKind, request: ModelRequest): Promise<GaiaError> {
    if (kind === "refused") return this.#explain(fault, (await this.#refusesOthers(fault, request)) ? "account" : kind);
    // A model that has been answering has hardly ceased to exist.
    const isDoubted = kind === "model" && this.#health.replies > 0;
    const error = this.#explain(fault, isDoubted && !(await this.#refusesCheck(fault, request)) ? "refused" : kind);
    // Whatever the agent would make of its last call is a guess. A voter's or a tool's failure would not even show.
    if (isTrouble(kind)) termsOf(request.signal)?.evaluator?.endAttempt(new SpoiledError(error.message));
    return error;
  }

  /** A refusal is worded in endless ways. It is the account's when two tasks in a row get one, and a check does too. */
  async #refusesOthers(fault: EndpointFault, request: ModelRequest): Promise<boolean> {
    const earlier = this.#refusal;
    const task = termsOf(request.signal);
    const { replies } = this.#health;
    if (earlier?.replies !== replies) this.#refusal = { task, replies };
    return earlier?.replies === replies && earlier.task !== task && this.#refusesCheck(fault, request);
  }

  async #refusesCheck({ status }: EndpointFault, { signal }: ModelRequest): Promise<boolean> {
    const scope = new Scope(signal).abortAfter(CHECK_SECONDS, new Error("The check got no reply."));
    const fault = await this.#health.check(scope.signal).catch(() => undefined);
    scope.end();
    return fault !== undefined && fault.status === status;
  }

  #explain(fault: EndpointFault, kind: FaultKind | "account"): GaiaError {
    return explain(fault, kind, this.info.name, this.options);
  }
}

async function offTheClock(signal: AbortSignal, cause: WaitCause, waiting: Promise<void>): Promise<void> {
  const terms = termsOf(signal);
  await waiting.finally(terms?.evaluator && terms.clock.hold(cause));
}
