import type { Health } from "../../attempt/health.js";
import { awakeSeconds } from "../../attempt/suspension.js";
import type { AttemptContext } from "../../contract/attempt.js";
import { Failure } from "../../contract/failure.js";
import { abortable, Scope } from "../../process/waiting.js";

/** The least silence that counts as trouble, in seconds, or else this share of the task's time. */
const QUICK = { seconds: 30, share: 0.25 };
/** For a model that thinks, or a server that must read a long prompt by itself. */
const SLOW = { seconds: 300, share: 0.5 };
const MIN_SECONDS = 1;
const RECENT_REQUESTS = 50;
const LOOK_MS = 100;
/** So near its limit, a task's clock is stopped until it is known what a silence is. */
const LAST_SECONDS = 0.5;

/** A response that has begun, after `seconds` of silence. Its reader ends `scope`. */
export interface Begun<T> {
  response: T;
  seconds?: number;
  scope?: Scope;
}

/** Tells a lost request from a long think. While it cannot, the task's clock stands, and the time counts later if it was work. */
export class SilenceWatch {
  /** The longest silence of each recent request. */
  readonly #recent: number[] = [];

  constructor(
    private readonly health: Health,
    private readonly who: string,
    public isSlow: boolean,
  ) {}

  learn(seconds: number): void {
    this.#recent.push(seconds);
    this.#recent.splice(0, this.#recent.length - RECENT_REQUESTS);
  }

  /**
   * Sends a request again that gets no response for far longer than recent ones. The first copy stays open and the first
   * response wins. `send`'s scope aborts for the copies that lost, and with the context's.
   */
  async firstResponse<T>(send: (scope: Scope) => Promise<T>, context: AttemptContext): Promise<Begun<T>> {
    const { clock } = context;
    const [startedAt, worked, left] = [awakeSeconds(), clock.worked, clock.limit - clock.seconds];
    const scopes: Scope[] = [];
    const sendCopy = async (): Promise<Required<Begun<T>>> => {
      const [scope, sentAt] = [new Scope(context.signal), awakeSeconds()];
      scopes.push(scope);
      return { response: await send(scope), seconds: awakeSeconds() - sentAt, scope };
    };
    let first = sendCopy();
    const resend = (): void => {
      const text = `No reply in ${Math.round(awakeSeconds() - startedAt)} s, so the request is sent again.`;
      context.emit({ type: "note", kind: "retry", text });
      clock.refund(clock.worked - worked);
      const earlier = first;
      first = Promise.race([earlier, sendCopy().catch(() => earlier)]);
    };
    const limit = (): number => (this.#recent.length > 0 ? this.#limit(left) : SLOW.seconds);
    const staysSilent = (): Promise<boolean> => this.#staysSilent(first, limit, context, this.#recent.length > 0);
    let winner: Awaited<typeof first> | undefined;
    try {
      if (await staysSilent()) resend();
      // Two silent copies may mean that the whole endpoint is.
      if (scopes.length > 1 && (await staysSilent())) {
        const watching = new Scope(context.signal);
        const up = (): Promise<unknown> => Promise.race([first, this.health.untilUp(context, watching.signal)]);
        const cause = { kind: "outage", reason: `${this.who} does not answer.` } as const;
        if (!(await context.wait(cause, up).finally(() => watching.abort()))) resend();
      }
      winner = await first;
      // Only the winner's own time counts against the task.
      if (scopes.length > 1) clock.refund(clock.worked - worked - winner.seconds);
      return winner;
    } finally {
      for (const scope of scopes) if (scope !== winner?.scope) scope.abort();
    }
  }

  /**
   * Waits for a stream that has begun, which is paid for and so is never sent twice. `read` calls `heard` for each chunk.
   * It rejects once the stream has been silent for too long.
   */
  async untilEnd<T>(
    read: (heard: () => void) => Promise<T>,
    context: AttemptContext,
  ): Promise<T & { seconds: number }> {
    const { clock } = context;
    let [heardAt, longest] = [awakeSeconds(), 0];
    let onHeard: (() => void) | undefined;
    const reading = read(() => {
      longest = Math.max(longest, awakeSeconds() - heardAt);
      heardAt = awakeSeconds();
      onHeard?.();
    });
    const limit = (): number => this.#limit(clock.limit);
    while (await this.#staysSilent(reading, limit, context, true, () => heardAt)) {
      const text = `${this.who} has left a stream silent for ${Math.round(awakeSeconds() - heardAt)} s.`;
      context.emit({ type: "note", kind: "retry", text });
      const worked = clock.worked;
      // It may still be a think, but one that outlasts the task's time is of no use.
      const more = Math.min(clock.limit - clock.seconds, (this.isSlow ? SLOW : QUICK).seconds);
      using pause = new Scope(context.signal).abortAfter(Math.max(more, 0), new Failure("broken", text));
      const heldAt = awakeSeconds();
      const resumed = new Promise<void>((resolve) => (onHeard = resolve));
      const cause = { kind: "rate_limit", reason: text } as const;
      await context.wait(cause, () => abortable(Promise.race([resumed, reading]), pause.signal));
      clock.refund(clock.worked - worked - (awakeSeconds() - heldAt));
    }
    return { ...(await reading), seconds: longest };
  }

  #limit(taskSeconds: number): number {
    const sorted = this.#recent.toSorted((a, b) => a - b);
    const { seconds, share } = this.isSlow || sorted.length === 0 ? SLOW : QUICK;
    const least = Math.max(Math.min(seconds, share * taskSeconds), MIN_SECONDS);
    return Math.max(10 * (sorted[sorted.length >> 1] ?? 0), 2 * (sorted.at(-1) ?? 0), least);
  }

  /** The limit is taken anew at each look, since other requests end meanwhile. */
  async #staysSilent(
    work: Promise<unknown>,
    limit: () => number,
    { clock, maxWait }: AttemptContext,
    mayHold: boolean,
    heardAt?: () => number,
  ): Promise<boolean> {
    const startedAt = awakeSeconds();
    let timer: NodeJS.Timeout | undefined;
    let held: { at: number; release(): void } | undefined;
    const endHold = (counts: boolean): void => {
      held?.release();
      if (held && counts) clock.refund(held.at - awakeSeconds());
      held = undefined;
    };
    try {
      const isSilent = await new Promise<boolean>((resolve, reject) => {
        timer = setInterval(() => {
          const since = heardAt?.() ?? startedAt;
          if (held && since > held.at) endHold(true);
          if (awakeSeconds() - since > limit()) resolve(true);
          else if (mayHold && maxWait !== undefined && !held && clock.limit - clock.seconds < LAST_SECONDS)
            held = {
              at: awakeSeconds(),
              release: clock.hold({ kind: "rate_limit", reason: `${this.who} is silent.` }),
            };
        }, LOOK_MS);
        work.then(() => resolve(false), reject);
      });
      endHold(!isSilent);
      return isSilent;
    } finally {
      clearInterval(timer);
      endHold(false);
    }
  }
}
