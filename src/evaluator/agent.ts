import { type ConnectOptions, connect } from "../a2a/client.js";
import { remoteSolver } from "../a2a/remote-solver.js";
import { publicUrl } from "../config/secrets.js";
import { tasksAtOnce } from "../contract/profile.js";
import type { Solver } from "../contract/solver.js";
import type { RunEnvironment } from "../runs/records.js";

/** Whoever is evaluated, and what a run records of them. */
export interface Candidate {
  solver: Solver;
  record: RunEnvironment["agent"];
  /** How many tasks to send at once, unless the request says. */
  capacity: number | null;
  close?(): Promise<void>;
}

export async function remoteCandidate(url: string, options: ConnectOptions): Promise<Candidate> {
  const connection = await connect(url, options);
  const { card, profile } = connection;
  return {
    solver: remoteSolver(connection),
    record: { kind: "remote", url: publicUrl(url), settings: {}, card, profile },
    capacity: tasksAtOnce(profile),
  };
}
