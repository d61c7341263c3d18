import type { Post } from "./board.js";

interface Waiter {
  member: string;
  look(): Post[];
  wake(posts: Post[]): void;
}

/** Who has something to do, and how to set them to it. `takeTurn` must never reject. */
export interface Turns {
  /** In the order in which they should start. `quiet`: nobody is at work. */
  due(quiet: boolean): string[];
  takeTurn(member: string): Promise<void>;
}

/** Decides who works. A member outside its turn, or waiting inside it, makes no model call and holds no slot. */
export class TurnScheduler {
  readonly #inTurn = new Set<string>();
  readonly #waiters = new Set<Waiter>();
  #onSettled: (() => void) | undefined;

  constructor(
    private readonly turns: Turns,
    private readonly slots: number,
  ) {}

  isInTurn(member: string): boolean {
    return this.#inTurn.has(member);
  }

  /** Runs turns until nobody is in one and nobody is due. */
  settle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onSettled = resolve;
      this.recheck();
    });
  }

  /** What `look` finds, as soon as it finds anything. It gives nothing when the signal aborts, or when all are waiting. */
  wait(member: string, look: () => Post[], signal: AbortSignal): Promise<Post[]> {
    return new Promise((resolve) => {
      const giveUp = (): void => wake([]);
      const wake = (posts: Post[]): void => {
        this.#waiters.delete(waiter);
        signal.removeEventListener("abort", giveUp);
        resolve(posts);
      };
      const waiter = { member, look, wake };
      this.#waiters.add(waiter);
      signal.addEventListener("abort", giveUp);
      if (signal.aborted) giveUp();
      this.recheck();
    });
  }

  /** Call it after any change. The review is put off, so that all the calls of one step count together. */
  recheck(): void {
    setImmediate(() => this.#review());
  }

  #review(): void {
    for (const waiter of this.#waiters) {
      const posts = waiter.look();
      if (posts.length > 0) waiter.wake(posts);
    }
    if (this.#onSettled) this.#startTurns();
    if (this.#working() > 0) return;
    // Only the latest to wait is woken: the others may be waiting for what it will say.
    if (this.#waiters.size > 0) [...this.#waiters].at(-1)?.wake([]);
    else {
      this.#onSettled?.();
      this.#onSettled = undefined;
    }
  }

  #startTurns(): void {
    while (this.#working() < this.slots) {
      const member = this.turns.due(this.#working() === 0).find((name) => !this.#inTurn.has(name));
      if (member === undefined) return;
      this.#inTurn.add(member);
      void this.turns.takeTurn(member).finally(() => {
        this.#inTurn.delete(member);
        this.recheck();
      });
    }
  }

  #working(): number {
    const waiting = [...this.#waiters].map(({ member }) => member);
    return [...this.#inTurn].filter((member) => !waiting.includes(member)).length;
  }
}
