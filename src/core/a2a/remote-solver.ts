import { isDeepStrictEqual } from "node:util";
import { followSpending } from "../attempt/remote-budget.js";
import type { AttemptContext, Wait } from "../contract/attempt.js";
import { GaiaError } from "../contract/errors.js";
import { Failure, isTrouble } from "../contract/failure.js";
import type { Solver } from "../contract/solver.js";
import { sleep } from "../process/waiting.js";
import type { Connection } from "./client.js";
import { answersCalls, exchange, fetchTask } from "./exchange.js";
import { askFor, type Metadata, type Report, reportIn } from "./metadata.js";
import { TraceFollower } from "./trace-follower.js";
import { grantId } from "./trace-relay.js";

/** Any A2A agent as a Solver. */
export function remoteSolver(connection: Connection): Solver {
  /** Named with the next question, so that the agent can let them go. */
  const wholeTraces: string[] = [];
  return async (question, context) => {
    const { signal, clock, emit, budget } = context;
    const trace = new TraceFollower(connection, emit, signal);
    const takeSpending = budget.isCapped
      ? followSpending(context, (id) => grant(connection, grantId(trace.key, id), context))
      : undefined;
    let report: Report | undefined;
    let wait: Wait = { seconds: 0, cause: null };
    // The clock stands while the agent cannot be reached. If it turns out to have worked on, that time counts after all.
    const onContact = (reason?: string): void =>
      clock.follow(reason ? { ...wait, cause: { kind: "outage", reason } } : wait);
    const onUpdate = (_: string, metadata: Metadata | undefined): void => {
      report = reportIn(metadata);
      trace.take(report);
      // Every later batch and poll repeats the latest report of waiting.
      if (report?.wait && !isDeepStrictEqual(report.wait, wait)) {
        wait = report.wait;
        clock.follow(wait);
      }
      if (report?.spending) takeSpending?.(report.spending);
    };
    const told = question.limits.timeout ?? Infinity;
    const cancelAlarm = clock.alarm(
      () => told - clock.seconds,
      () => void waitWhileFrozen(connection, context, told).catch(() => {}),
    );
    const metadata = askFor(question, budget, wholeTraces.splice(0));
    const outcome = await exchange(connection, { ...question, metadata }, { signal, onUpdate, onContact }).finally(
      () => {
        cancelAlarm();
        return trace.finish(Math.max(told - clock.seconds, 0.1));
      },
    );
    if (trace.isWhole && trace.key) wholeTraces.push(trace.key);
    const { state, reply, statusText } = outcome;
    // Agents that keep a conversation open end each turn by asking for input.
    if (state === "completed" || state === "input-required")
      return { reply, endedBy: report?.ended_by ?? null, usage: report?.usage ?? null };
    if (report?.failure) throw new Failure(report.failure === "abandoned" ? "broken" : report.failure, statusText);
    throw new GaiaError(`The agent's task ended as ${state}${statusText ? `: ${statusText}` : "."}`);
  };
}

/** Our executor ends a task by itself at its limit. If it has not, its process may be frozen, which it can tell only afterwards. */
async function waitWhileFrozen(connection: Connection, context: AttemptContext, limit: number): Promise<void> {
  if (!connection.profile?.prompt_hash || context.maxWait === undefined) return;
  // On a busy machine this comes late, and the evaluator's own limit would end the attempt at once.
  context.clock.refund(context.clock.seconds - limit);
  await context.wait({ kind: "outage", reason: "The agent does not answer." }, async (signal) => {
    while (!(await answersCalls(connection, signal))) await sleep(500, signal);
  });
}

async function grant(connection: Connection, id: string, { signal }: AttemptContext): Promise<void> {
  await fetchTask(connection, id, signal).catch((error: unknown) => {
    // An agent that no longer knows the task has ended it, and says so by itself.
    if (isTrouble(error)) throw new Failure("lost", "The agent could not be told that its call may start.");
  });
}
