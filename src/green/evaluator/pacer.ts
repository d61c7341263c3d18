export interface Stop {
  cause: "interrupted" | "cost" | "fatal" | "streak" | "outage" | "unjudged" | "storage" | "estimate";
  message: string;
}

export interface PendingWork {
  /** Of the attempts that have not run: `repeat index × tasks + task index`. */
  positions: number[];
  concurrency: number;
}

/** Decides from outside which of a run's attempts start, and when. A sweep and `--estimate` each have one. */
export interface RunPacer {
  /** Gives the positions in the order in which they will ask for their turns. */
  begin(work: PendingWork): number[];
  /** Resolves when the attempt may start, or with the reason why the run must stop. */
  turn(position: number): Promise<Stop | undefined>;
  /** An attempt that had its turn has ended. `stop` is the run's own, if it has one by now. */
  attemptEnded?(stop: Stop | undefined): void;
  /** The run starts no more attempts. Its benchmark and agent stay up until this resolves. */
  end?(stop: Stop | undefined): Promise<void>;
}
