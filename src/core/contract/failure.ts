import { GaiaError } from "./errors.js";

interface Rule {
  /** How often it may happen to one request, or to one task, before `then` follows. */
  tries?: number;
  /** The longest pause between two tries, in seconds. */
  maxPause?: number;
  /**
   * `score`: it is the agent's own, to handle or to be scored on. `spoil`: it is a service's, so the attempt must not be
   * scored. `stop`: later tasks would meet it too, so the run stops and can be resumed.
   */
  next: "score" | "spoil" | "stop";
}

const RULES = {
  // A service will not take this request.
  overflow: { next: "score" },
  /** The request has too many bytes, which says nothing of the model's window. */
  oversize: { next: "score" },
  refused: { next: "score" },
  /** llama-server's slots share one pool, and together they filled it. */
  crowded: { tries: 3, maxPause: 2, next: "score" },
  /** The model wrote a call that the server could not parse. Another sample usually passes. */
  generation: { tries: 4, maxPause: 0, next: "score" },

  // A service's trouble, which says nothing of the request and passes by itself.
  limited: { tries: 10, maxPause: 20, next: "spoil" },
  busy: { tries: 8, maxPause: 5, next: "spoil" },
  broken: { tries: 6, maxPause: 2, next: "spoil" },
  unreachable: { tries: 6, maxPause: 2, next: "spoil" },
  /** It takes us for a robot. */
  blocked: { tries: 4, maxPause: 60, next: "spoil" },

  // What befell a whole attempt. A task that meets it every time is likely its cause.
  timeout: { next: "score" },
  spoiled: { tries: 4, next: "score" },
  /** The agent or worker lost the task. */
  lost: { tries: 4, next: "score" },
  /** A queue's worker handed the task back. */
  returned: { tries: 11, next: "score" },
  suspended: { tries: 11, next: "score" },

  /** Some providers word a passing throttle in the same way. */
  credit: { tries: 3, maxPause: 2, next: "stop" },
  model: { next: "stop" },
  /** Such as a wrong key or a full disk. */
  fatal: { next: "stop" },
  outage: { next: "stop" },
  /** The run's cap is reached, or cannot be kept. */
  cost: { next: "stop" },
  /** A judge gave no verdict. The answer is kept, and judged when the run is resumed. */
  unjudged: { next: "stop" },
} satisfies Record<string, Rule>;

export type FailureKind = keyof typeof RULES;

export interface FailureDetail {
  /** Undefined when no answer came at all. */
  status?: number | undefined;
  /** The service's own words. */
  said?: string | undefined;
  /** The field that it objects to. */
  param?: string | undefined;
  /** Its whole response. */
  body?: string | undefined;
  /** Seconds. */
  retryAfter?: number | undefined;
  /** The model's real window in tokens. */
  window?: number | undefined;
  /** US dollars that were spent in vain. */
  cost?: number | null | undefined;
}

/** Why a request or an attempt came to nothing, in one form from the socket to the row. Any other error is the agent's. */
export class Failure extends GaiaError {
  override name = "Failure";

  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly detail: FailureDetail = {},
  ) {
    super(message);
  }
}

export type Next = "retry" | Rule["next"];

/** What follows when a request or a task has met this kind of failure for the `count`th time. */
export function whatFollows(kind: FailureKind | undefined, count = Infinity): Next {
  const { tries = 1, next }: Rule = kind ? RULES[kind] : { next: "score" };
  return count < tries ? "retry" : next;
}

export function maxPauseAfter(kind: FailureKind): number {
  const { maxPause = 0 }: Rule = RULES[kind];
  return maxPause;
}

export function kindOf(error: unknown): FailureKind | undefined {
  return error instanceof Failure ? error.kind : undefined;
}

export function stopsRun(error: unknown): error is Failure {
  return whatFollows(kindOf(error)) === "stop";
}

export function isTrouble(error: unknown): boolean {
  return whatFollows(kindOf(error)) === "spoil";
}

/** How an attempt can end without an answer, as an agent tells its evaluator. */
export const reportedKinds = ["timeout", "fatal", "outage", "spoiled", "cost"] as const;

export function reportedKindOf(error: unknown): (typeof reportedKinds)[number] | undefined {
  return reportedKinds.find((kind) => kind === kindOf(error)) ?? (stopsRun(error) ? "fatal" : undefined);
}
