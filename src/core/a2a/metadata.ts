import { z } from "zod";
import { DeadlineError, FatalError, GaiaError, OutageError, SpoiledError } from "../contract/errors.js";
import { ranges } from "../contract/request.js";
import { type Attempt, endedBySchema, leakMarksSchema, type Question, waitSchema } from "../contract/solver.js";
import { traceEventSchema } from "../contract/trace.js";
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
  repeat: lenient(z.int().nonnegative().max(ranges.repeat.max)),
  fetches_trace: lenient(z.boolean()),
  has_traces: lenient(z.array(z.string())),
});

export function askFor({ limits, leakMarks, repeat }: Question, hasTraces: string[]): Metadata {
  return {
    [EXTENSION]: {
      timeout: limits.timeout,
      max_steps: limits.maxSteps,
      max_wait: limits.maxWait,
      leak_marks: leakMarks,
      repeat,
      fetches_trace: true,
      has_traces: hasTraces,
    },
  };
}

export function askedIn(metadata: Metadata | undefined): Pick<Question, "limits" | "leakMarks" | "repeat"> {
  const asked = askedSchema.safeParse(metadata?.[EXTENSION]).data;
  return {
    limits: { timeout: asked?.timeout, maxSteps: asked?.max_steps, maxWait: asked?.max_wait },
    leakMarks: asked?.leak_marks,
    repeat: asked?.repeat,
  };
}

/** Whether the caller fetches the events that it misses, and the keys of earlier traces that it has whole. */
export function traceTermsIn(metadata: Metadata | undefined): { fetches: boolean; has: string[] } {
  const asked = askedSchema.safeParse(metadata?.[EXTENSION]).data;
  return { fetches: asked?.fetches_trace === true, has: asked?.has_traces ?? [] };
}

/** Whatever is malformed counts as absent: a purple's report never decides a score. */
const reportSchema = z.object({
  /** The position of the first of `trace` in the whole trace. */
  from: z.int().nonnegative().catch(0),
  trace: z.array(lenient(traceEventSchema)).catch([]),
  /** How many events there are so far, and the key under which they can be fetched. */
  total: lenient(z.int().nonnegative()),
  key: lenient(z.string().max(128)),
  usage: usageSchema.nullable().catch(null),
  ended_by: endedBySchema.nullable().catch(null),
  failure: lenient(z.enum(["timeout", "fatal", "abandoned", "outage", "spoiled"])),
  wait: lenient(waitSchema),
});
export type Report = z.infer<typeof reportSchema>;
const endingSchema = reportSchema.pick({ usage: true, ended_by: true, failure: true });

export function reportIn(metadata: Metadata | undefined): Report | undefined {
  return reportSchema.safeParse(metadata?.[EXTENSION]).data;
}

/** For a report whose events have been read already. */
export function endingIn(metadata: Metadata | undefined): z.infer<typeof endingSchema> | undefined {
  return endingSchema.safeParse(metadata?.[EXTENSION]).data;
}

/** Why work is stopped when its caller has gone or the service goes. It says nothing of the task, which may be sent again. */
export class Abandoned extends GaiaError {
  constructor(message = "The caller disconnected.") {
    super(message);
  }
}

/** The fields of a task's last report. */
export function endingOf(ending: Attempt | { error: unknown }): Partial<Report> {
  return "error" in ending ? { failure: failureOf(ending.error) } : { usage: ending.usage, ended_by: ending.endedBy };
}

function failureOf(error: unknown): Report["failure"] {
  if (error instanceof Abandoned) return "abandoned";
  if (error instanceof OutageError) return "outage";
  if (error instanceof SpoiledError) return "spoiled";
  return error instanceof DeadlineError ? "timeout" : error instanceof FatalError ? "fatal" : undefined;
}
