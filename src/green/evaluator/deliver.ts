import { DeadlineError } from "../../core/contract/errors.js";
import type { Attempt, Question, SolveOptions, Solver, Wait } from "../../core/contract/solver.js";
import { TaskClock } from "../../core/process/task-clock.js";
import { abortable, Scope } from "../../core/process/waiting.js";

/** How long a solver that was told to stop gets to cancel its work, before the next task takes its place. */
const CANCEL_WAIT_MS = 1500;

export interface DeliveryTerms extends Omit<SolveOptions, "onStart"> {
  timeout: number;
  /** The most waiting that the agent can have taken off its time. */
  maxCredit: number;
}

/** One sending of a question, under one deadline. */
export class Delivery {
  /** When the question was sent, or for a queue, when a worker started. */
  startedAt = new Date();
  clock = new TaskClock();
  #deadline: Scope | undefined;
  #creditEnd: NodeJS.Timeout | undefined;

  constructor(private readonly terms: DeliveryTerms) {}

  async send(solver: Solver, question: Question): Promise<Attempt> {
    const { timeout, signal, emit, onRepeat } = this.terms;
    const scope = new Scope(signal);
    const onStart = (): void => this.#start(scope);
    if (!solver.defersClock) onStart();
    // The agent is told a little less, so that an answer at its limit still arrives within ours.
    const limits = { ...question.limits, timeout: timeout - Math.min(timeout / 10, 0.3 + timeout / 100) };
    const onWait = (wait: Wait): void => void (scope.signal.aborted || this.#follow(wait));
    const solving = solver({ ...question, limits }, { signal: scope.signal, emit, onStart, onWait, onRepeat });
    try {
      return await abortable(solving, scope.signal);
    } finally {
      const wasStopped = scope.signal.aborted;
      scope.end();
      this.#deadline?.end();
      clearTimeout(this.#creditEnd);
      if (wasStopped) await abortable(solving, AbortSignal.timeout(CANCEL_WAIT_MS)).catch(() => {});
    }
  }

  #start(scope: Scope): void {
    const { timeout } = this.terms;
    this.startedAt = new Date();
    this.clock = new TaskClock();
    this.#deadline?.end();
    const deadline = new Scope(undefined, { clock: this.clock });
    deadline.abortAfter(timeout, new DeadlineError(`No answer within the limit of ${timeout} s.`));
    deadline.signal.addEventListener("abort", () => scope.abort(deadline.signal.reason));
    this.#deadline = deadline;
  }

  #follow({ seconds, cause }: Wait): void {
    const { maxCredit, onWait } = this.terms;
    const wait = seconds < maxCredit ? { seconds, cause } : { seconds: maxCredit, cause: null };
    this.clock.follow(wait);
    onWait?.(wait);
    clearTimeout(this.#creditEnd);
    if (wait.cause)
      this.#creditEnd = setTimeout(() => this.#follow({ seconds: maxCredit, cause }), (maxCredit - seconds) * 1000);
  }
}
