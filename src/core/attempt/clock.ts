import type { Clock, Wait, WaitCause } from "../contract/attempt.js";
import { awakeSeconds, stalledSeconds } from "./suspension.js";

export interface ClockOptions {
  limit?: number | undefined;
  /** False under an evaluator that counts waiting too. */
  pauses?: boolean;
  /** The most waiting that another process can claim. */
  maxCredit?: number;
  /** Called whenever the attempt starts or stops waiting. */
  onWait?: ((wait: Wait) => void) | undefined;
}

const CATCHING_UP: WaitCause = { kind: "rate_limit", reason: "Some of its work had to wait." };
const MIN_LAG = 0.005;

/**
 * Shows the time that an attempt would have taken had nothing made it wait. Work that runs side by side has a fork each,
 * and the one that is furthest on counts. So waiting costs no time, and work done meanwhile is not free.
 */
export class AttemptClock implements Clock {
  readonly root: AttemptClock;
  startedAt = new Date();
  readonly #holds = new Set<WaitCause>();
  readonly #forks = new Set<AttemptClock>();
  readonly #alarms = new Set<() => void>();
  #start = { awake: awakeSeconds(), stalled: stalledSeconds() };
  #changedAt = this.#start.awake;
  /** At `#changedAt`. */
  #worked = 0;
  #followed: Wait & { at: number } = { seconds: 0, cause: null, at: 0 };
  #followedStall = 0;
  #hasWaited = false;

  constructor(
    private readonly options: ClockOptions = {},
    private readonly parent?: AttemptClock,
  ) {
    this.root = parent?.root ?? this;
    this.#worked = parent ? parent.#workedAt(this.#changedAt) : 0;
  }

  get limit(): number {
    return this.options.limit ?? Infinity;
  }

  get worked(): number {
    return this.#workedAt(awakeSeconds());
  }

  get seconds(): number {
    return this.options.pauses === false ? this.root.#elapsed : Math.max(this.worked - this.#credit, 0);
  }

  get waited(): number {
    return Math.max(this.#elapsed - this.seconds, 0);
  }

  hold(cause: WaitCause): () => void {
    const own = { ...cause };
    this.root.#hasWaited = true;
    this.#change(() => this.#holds.add(own));
    return () => this.#change(() => this.#holds.delete(own));
  }

  refund(seconds: number): void {
    this.root.#hasWaited = true;
    this.#change(() => (this.#worked -= seconds));
    if (seconds < 0) this.root.#checkAlarms();
  }

  follow(wait: Wait): void {
    this.#hasWaited = true;
    // When the whole machine stalls, this clock has stood still too.
    this.#followedStall = Math.max(this.#followedStall, (wait.stalled ?? 0) - this.#stalled);
    this.#change(() => (this.#followed = { ...wait, at: awakeSeconds() }));
    this.#checkAlarms();
  }

  restart(): void {
    this.#change(() => {
      this.#start = { awake: awakeSeconds(), stalled: stalledSeconds() };
      this.#worked = 0;
      this.startedAt = new Date();
    });
  }

  fork(): AttemptClock {
    const fork = new AttemptClock(this.options, this);
    this.#change(() => this.#forks.add(fork));
    return fork;
  }

  join(): void {
    const { parent } = this;
    if (!parent) return;
    parent.#change(() => {
      if (parent.#forks.delete(this)) parent.#worked = Math.max(parent.#worked, this.worked);
    });
  }

  alarm(secondsLeft: () => number, ring: () => void): () => void {
    const alarms = this.root.#alarms;
    let timer: NodeJS.Timeout | undefined;
    const cancel = (): void => {
      clearTimeout(timer);
      alarms.delete(check);
    };
    const check = (): void => {
      clearTimeout(timer);
      const left = secondsLeft();
      if (left > 0) timer = setTimeout(check, Math.min(Math.max(left * 1000, 5), 2 ** 30));
      else for (const step of [cancel, ring]) step();
    };
    alarms.add(check);
    check();
    return cancel;
  }

  report(): void {
    if (this.options.pauses === false) return;
    this.options.onWait?.({ seconds: this.waited, stalled: this.#stalled, cause: this.#cause });
  }

  get #stalled(): number {
    return stalledSeconds() - this.#start.stalled;
  }

  get #elapsed(): number {
    return awakeSeconds() - this.#start.awake;
  }

  get #credit(): number {
    const { seconds, cause, at } = this.#followed;
    return Math.min(
      seconds + this.#followedStall + (cause ? awakeSeconds() - at : 0),
      this.options.maxCredit ?? Infinity,
    );
  }

  /** Why the clock stands still, if it does. */
  get #cause(): WaitCause | null {
    const now = awakeSeconds();
    const lead = this.#workedAt(now) - MIN_LAG;
    const ofForks = [...this.#forks].map((fork) => fork.#cause ?? (fork.#workedAt(now) < lead ? CATCHING_UP : null));
    const followed = this.#credit < (this.options.maxCredit ?? Infinity) ? this.#followed.cause : null;
    const causes = [...this.#holds, ...ofForks, ...(followed ? [followed] : [])];
    return causes.includes(null) ? null : (causes.find((cause) => cause?.kind === "outage") ?? causes[0] ?? null);
  }

  #workedAt(now: number): number {
    let worked = this.#worked + (this.#isRunning ? now - this.#changedAt : 0);
    for (const fork of this.#forks) worked = Math.max(worked, fork.#workedAt(now));
    return worked;
  }

  get #isRunning(): boolean {
    return this.#holds.size === 0 && this.#forks.size === 0;
  }

  #change(apply: () => unknown): void {
    const now = awakeSeconds();
    if (this.#isRunning) this.#worked += now - this.#changedAt;
    this.#changedAt = now;
    apply();
    if (this.root.#hasWaited) this.root.report();
  }

  #checkAlarms(): void {
    for (const check of [...this.#alarms]) check();
  }
}
