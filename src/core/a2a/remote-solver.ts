import { isDeepStrictEqual } from "node:util";
import { DeadlineError, FatalError, GaiaError, OutageError, SpoiledError, TransientError } from "../contract/errors.js";
import type { Solver, Wait } from "../contract/solver.js";
import type { Connection } from "./client.js";
import { exchange } from "./exchange.js";
import { askFor, endingIn, type Metadata, reportIn } from "./metadata.js";
import { TraceFollower } from "./trace-follower.js";

const failures = {
  timeout: DeadlineError,
  fatal: FatalError,
  abandoned: TransientError,
  outage: OutageError,
  spoiled: SpoiledError,
};

/** Any A2A agent as a Solver. */
export function remoteSolver(connection: Connection): Solver {
  /** Named with the next question, so that the agent can let them go. */
  const wholeTraces: string[] = [];
  return async (question, { signal, emit, onWait }) => {
    const trace = new TraceFollower(connection, emit, signal);
    const started = performance.now();
    let wait: Wait = { seconds: 0, cause: null };
    // The clock stands while the agent cannot be reached. If it turns out to have worked on, that time counts after all.
    const onContact = (reason?: string): void =>
      onWait?.(reason ? { ...wait, cause: { kind: "outage", reason } } : wait);
    const onUpdate = (_: string, metadata: Metadata | undefined): void => {
      const report = reportIn(metadata);
      // Every later batch and poll repeats the latest report of waiting.
      if (report?.wait && !isDeepStrictEqual(report.wait, wait)) {
        wait = report.wait;
        onWait?.(wait);
      }
      trace.take(report);
    };
    const secondsLeft = (): number =>
      Math.max((question.limits.timeout ?? Infinity) + wait.seconds - (performance.now() - started) / 1000, 0.1);
    const outgoing = { text: question.text, files: question.files, metadata: askFor(question, wholeTraces.splice(0)) };
    const { state, reply, statusText, metadata } = await exchange(connection, outgoing, {
      signal,
      onUpdate,
      onContact,
    }).finally(() => trace.finish(secondsLeft()));
    if (trace.keyIfWhole) wholeTraces.push(trace.keyIfWhole);
    const report = endingIn(metadata);
    // Agents that keep a conversation open end each turn by asking for input.
    if (state === "completed" || state === "input-required") {
      return { reply, endedBy: report?.ended_by ?? null, usage: report?.usage ?? null };
    }
    if (report?.failure) throw new failures[report.failure](statusText);
    throw new GaiaError(`The agent's task ended as ${state}${statusText ? `: ${statusText}` : "."}`);
  };
}
