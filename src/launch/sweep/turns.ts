import type { PendingWork, RunPacer, Stop } from "../../green/evaluator/pacer.js";

type Grant = (stop: Stop | undefined) => void;

interface Ticket {
  cell: number;
  position: number;
}

/**
 * Lets the cells of a sweep take turns by task: none starts a task before all have started the one before it. They
 * share one limit on tasks at once, and when one cell stops, all do.
 */
export class Turns {
  readonly #work = new Map<number, PendingWork>();
  /** By cell and position. */
  readonly #waiting = new Map<string, Grant>();
  readonly #ended = new Set<number>();
  #release = (): void => {};
  readonly #allEnded = new Promise<void>((resolve) => (this.#release = resolve));
  /** The next turn is the last element. */
  #order: Ticket[] = [];
  #running = 0;
  #stop: Stop | undefined;

  /** `onBegun` runs once every cell has its folder, before the first attempt. */
  constructor(
    private readonly cells: number,
    private readonly onBegun: () => void,
  ) {}

  /** The first reason for which the sweep stopped. */
  get stop(): Stop | undefined {
    return this.#stop;
  }

  pacerOf(cell: number): RunPacer {
    return {
      begin: (work) => this.#begin(cell, work),
      turn: (position) =>
        new Promise((grant) => {
          this.#waiting.set(`${cell} ${position}`, grant);
          this.#advance();
        }),
      attemptEnded: (stop) => {
        this.#running--;
        this.halt(stop);
      },
      end: (stop) => {
        this.leave(cell, stop);
        return this.#allEnded;
      },
    };
  }

  /** The cell takes no more turns. */
  leave(cell: number, stop: Stop | undefined): void {
    this.#ended.add(cell);
    this.halt(stop);
    if (this.#ended.size === this.cells) this.#release();
  }

  halt(stop: Stop | undefined): void {
    this.#stop ??= stop;
    this.#advance();
  }

  #begin(cell: number, work: PendingWork): number[] {
    this.#work.set(cell, work);
    if (this.#work.size === this.cells) {
      this.onBegun();
      const tickets = [...this.#work].flatMap(([each, { positions }]) =>
        positions.map((position) => ({ cell: each, position })),
      );
      // A different cell goes first on each task, since the first pays for whatever the others find cached.
      const rank = ({ cell, position }: Ticket): number => (cell + position) % this.cells;
      this.#order = tickets.sort((a, b) => b.position - a.position || rank(b) - rank(a));
      this.halt(undefined);
    }
    return work.positions.toSorted((a, b) => a - b);
  }

  #advance(): void {
    if (this.#stop) {
      for (const grant of this.#waiting.values()) grant(this.#stop);
      this.#waiting.clear();
    }
    const limit = Math.max(...[...this.#work.values()].map(({ concurrency }) => concurrency));
    for (let next = this.#order.at(-1); next && this.#running < limit; next = this.#order.at(-1)) {
      const key = `${next.cell} ${next.position}`;
      const grant = this.#waiting.get(key);
      if (!grant) return;
      this.#waiting.delete(key);
      this.#order.pop();
      this.#running++;
      grant(undefined);
    }
  }
}
