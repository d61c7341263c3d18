import { z } from "zod";
import { DeadlineError, FatalError, GaiaError, OutageError, SpoiledError } from "../contract/errors.js";
import { ranges } from "../contract/request.js";
import {
  type Attempt,
  endedBySchema,
  leakMarksSchema,
  type Question,
  type Wait,
  waitSchema,
} from "../contract/solver.js";
import { type Emit, stamped, type TraceEvent, traceEventSchema } from "../contract/trace.js";
import { fitTrace } from "../contract/trace-size.js";
import { usageSchema } from "../contract/usage.js";

/** The one metadata key between green and purple, and the name of the extension on the card. */
export const EXTENSION = "urn:gaia-agentbeats:v1";

export type Metadata = Record<string, unknown>;

const lenient = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);

const askedSchema = z.object({
  timeout: lenient(z.number().positive().max(ranges.timeout.max)),
  max_steps: lenient(z.int().positive()),
  max_wait: lenient(z.number().nonnegative()),
  leak_marks: lenient(leakMarksSchema),
});

export function askFor({ limits, leakMarks }: Question): Metadata {
  return {
    [EXTENSION]: {
      timeout: limits.timeout,
      max_steps: limits.maxSteps,
      max_wait: limits.maxWait,
      leak_marks: leakMarks,
    },
  };
}

export function askedIn(metadata: Metadata | undefined): Pick<Question, "limits" | "leakMarks"> {
  const asked = askedSchema.safeParse(metadata?.[EXTENSION]).data;
  return {
    limits: { timeout: asked?.timeout, maxSteps: asked?.max_steps, maxWait: asked?.max_wait },
    leakMarks: asked?.leak_marks,
  };
}

/** Whatever is malformed counts as absent: a purple's report never decides a score. */
const reportSchema = z.object({
  /** The position of the first of `trace` in the whole trace. */
  from: z.int().nonnegative().catch(0),
  trace: z.array(lenient(traceEventSchema)).catch([]),
  usage: usageSchema.nullable().catch(null),
  ended_by: endedBySchema.nullable().catch(null),
  failure: lenient(z.enum(["timeout", "fatal", "abandoned", "outage", "spoiled"])),
  wait: lenient(waitSchema),
});
export type Report = z.infer<typeof reportSchema>;

export function reportIn(metadata: Metadata | undefined): Report | undefined {
  return reportSchema.safeParse(metadata?.[EXTENSION]).data;
}

/** Why work is stopped when its caller has gone or the service goes. It says nothing of the task, which may be sent again. */
export class Abandoned extends GaiaError {
  constructor(message = "The caller disconnected.") {
    super(message);
  }
}

/** The last word on a task. It repeats the whole trace, because polling keeps only a key's last value. */
export function reportFor(trace: readonly TraceEvent[], outcome: Attempt | { error: unknown }): Metadata {
  const ending =
    "error" in outcome ? { failure: failureOf(outcome.error) } : { usage: outcome.usage, ended_by: outcome.endedBy };
  return { [EXTENSION]: { from: 0, trace: fitTrace(trace), ...ending } };
}

function failureOf(error: unknown): Report["failure"] {
  if (error instanceof Abandoned) return "abandoned";
  if (error instanceof OutageError) return "outage";
  if (error instanceof SpoiledError) return "spoiled";
  return error instanceof DeadlineError ? "timeout" : error instanceof FatalError ? "fatal" : undefined;
}

/** Collects a trace, and passes it on in batches as it grows, so that a task that is cut off still shows its steps. */
export class TraceRelay {
  readonly events: TraceEvent[] = [];
  #sent = 0;
  #wait: Wait | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly send: (metadata: Metadata) => void) {}

  readonly emit: Emit = stamped((event) => {
    this.events.push(event);
    this.#timer ??= setTimeout(() => this.#flush(), 500);
  });

  /** The evaluator's clock must stop and start with ours, so this is passed on at once. */
  readonly onWait = (wait: Wait): void => {
    this.#wait = wait;
    this.#flush();
  };

  #flush(): void {
    clearTimeout(this.#timer);
    const trace = fitTrace(this.events.slice(this.#sent));
    this.send({ [EXTENSION]: { from: this.#sent, trace, wait: this.#wait } });
    this.#sent = this.events.length;
    this.#timer = undefined;
  }

  /** The timer stays set, so that nothing is sent from here on. */
  end(): TraceEvent[] {
    clearTimeout(this.#timer);
    return this.events;
  }
}
