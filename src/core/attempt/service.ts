import type { AttemptContext } from "../contract/attempt.js";
import { Failure, type FailureKind, isTrouble, maxPauseAfter, whatFollows } from "../contract/failure.js";
import { backoff, Scope } from "../process/waiting.js";
import { Health, type HealthCheck } from "./health.js";
import { Throttle } from "./throttle.js";

const FIRST_PAUSE_MS = 250;
const FAILURES_BEFORE_CHECK = 4;
/** A longer Retry-After is an outage. */
const MAX_RATE_PAUSE_SECONDS = 60;
const MAX_RETRY_AFTER_SECONDS = 3600;
/** A service that has never given a reply is more likely set up wrongly than down. */
const FIRST_REPLY_SECONDS = 15;

export interface ServiceOptions {
  check: HealthCheck;
  /** The kinds of trouble that are waited out even before its first reply, since they show that the address is right. */
  waitsFromStart: FailureKind[];
  /** A last look at a failure that ends a request. */
  reconsider?(failure: Failure, context: AttemptContext): Promise<Failure>;
}

/** One request's failures so far. */
interface Tries {
  count: number;
  /** Failures that the service's state does not explain. */
  strikes: number;
  /** The service's count of replies at the latest failure. */
  replies?: number;
}

/**
 * An outside service that all tasks share, such as a model's endpoint or search. It sees a request through the service's
 * trouble, off the clock. A request that cannot be got through ends the attempt, to be run again.
 */
export class SharedService {
  readonly health: Health;
  readonly #throttle = new Throttle();

  constructor(private readonly options: ServiceOptions) {
    this.health = new Health(options.check);
  }

  async call<T>(send: () => Promise<T>, context: AttemptContext): Promise<T> {
    const { signal, clock } = context;
    for (const tries: Tries = { count: 0, strikes: 0 }; ; ) {
      signal.throwIfAborted();
      await this.#throttle.turn(context);
      const [sentAt, started] = [performance.now(), clock.worked];
      try {
        const reply = await send();
        this.health.noteReply();
        this.#throttle.accepted(sentAt);
        return reply;
      } catch (failure) {
        signal.throwIfAborted();
        if (!(failure instanceof Failure)) throw failure;
        // A request that is refused while others pass says nothing more about the pace.
        if (failure.kind === "limited" && tries.strikes < 2) this.#throttle.refused(sentAt);
        if (isTrouble(failure)) clock.refund(clock.worked - started);
        await this.#recover(failure, tries, context);
      }
    }
  }

  /** Resolves when the service answers again. */
  untilUp({ kind, message: reason }: Failure, context: AttemptContext): Promise<void> {
    const isUntried = this.health.replies === 0 && !this.options.waitsFromStart.includes(kind);
    return context.wait({ kind: "outage", reason }, async (signal) => {
      using scope = new Scope(signal);
      if (isUntried)
        scope.abortAfter(FIRST_REPLY_SECONDS, new Failure("fatal", `${reason} It has not given one reply yet.`));
      await this.health.untilUp(context, scope.signal);
    });
  }

  /** Resolves when the request is worth sending again. */
  async #recover(failure: Failure, tries: Tries, context: AttemptContext): Promise<void> {
    const { kind, message: reason, detail } = failure;
    const { replies } = this.health;
    const isOwn = replies > (tries.replies ?? Infinity) || !isTrouble(failure);
    Object.assign(tries, { count: tries.count + 1, strikes: tries.strikes + Number(isOwn), replies });
    // An account that has served nothing yet is believed at once.
    const next = whatFollows(kind, kind === "credit" && replies === 0 ? Infinity : tries.strikes);
    if (next === "spoil") throw context.abandon(new Failure("spoiled", reason, detail));
    if (next !== "retry") throw context.abandon((await this.options.reconsider?.(failure, context)) ?? failure);

    context.emit({ type: "note", kind: "retry", text: reason });
    const usual = backoff(tries.count, FIRST_PAUSE_MS, maxPauseAfter(kind) * 1000) / 1000;
    const pause = Math.min(detail.retryAfter ?? usual, MAX_RETRY_AFTER_SECONDS);
    const isRateLimit = isOwn || (kind === "limited" && pause <= MAX_RATE_PAUSE_SECONDS);
    await context.wait({ kind: isRateLimit ? "rate_limit" : "outage", reason }, pause);
    if (!isTrouble(failure) || tries.count < FAILURES_BEFORE_CHECK || this.health.replies > replies) return;
    await this.untilUp(failure, context);
    // A check that passes just before the request fails again says more than another task's success.
    tries.strikes++;
  }
}
