import { type ConnectOptions, connect } from "../../core/a2a/client.js";
import { answersCalls } from "../../core/a2a/exchange.js";
import { remoteSolver } from "../../core/a2a/remote-solver.js";
import { tasksAtOnce } from "../../core/contract/profile.js";
import type { Solver } from "../../core/contract/solver.js";
import { publicUrl } from "../../core/settings/secrets.js";
import type { RunEnvironment } from "../store/records.js";

/** Whoever is evaluated, and what a run records of them. */
export interface Participant {
  solver: Solver;
  record: RunEnvironment["agent"];
  /** How many tasks to send at once, unless the request says. */
  capacity: number | null;
  /** For an agent that can go away and come back. */
  isUp?: ((signal: AbortSignal) => Promise<boolean>) | undefined;
  /** For an agent that was started for this run. It gives its memory back while the report is written. */
  close?(): Promise<void>;
}

export async function remoteParticipant(url: string, options: ConnectOptions): Promise<Participant> {
  const connection = await connect(url, options);
  const { card, profile } = connection;
  return {
    solver: remoteSolver(connection),
    record: { kind: "remote", url: publicUrl(url), settings: {}, card, profile },
    capacity: tasksAtOnce(profile),
    isUp: (signal) => answersCalls(connection, signal),
  };
}
