import { z } from "zod";
import { costCapOf, costCapSchema, spendingSchema } from "../attempt/remote-budget.js";
import { type Budget, waitSchema } from "../contract/attempt.js";
import { Failure, kindOf, reportedKindOf, reportedKinds } from "../contract/failure.js";
import { fastParser, lenient, orNull } from "../contract/parsing.js";
import { ranges } from "../contract/request.js";
import { type Attempt, endedBySchema, leakMarksSchema, type Question } from "../contract/solver.js";
import { traceEventSchema } from "../contract/trace.js";
import { usageSchema } from "../contract/usage.js";
import { isRecord } from "../text/json.js";

/** The one metadata key between green and purple, and the name of the extension on the card. */
export const EXTENSION = "urn:gaia-agentbeats:v1";

export type Metadata = Record<string, unknown>;

const askedSchema = z.object({
  timeout: lenient(z.number().positive().max(ranges.timeout.max)),
  max_steps: lenient(z.int().positive()),
  max_wait: lenient(z.number().nonnegative()),
  leak_marks: lenient(leakMarksSchema),
  repeat: lenient(z.int().nonnegative().max(ranges.repeat.max)),
  cost_cap: lenient(costCapSchema),
  has_traces: lenient(z.array(z.string())),
  /** The caller takes a quick answer as a Message, and fetches the events that a report leaves out. */
  brief: lenient(z.boolean()),
  earlier: lenient(z.array(traceEventSchema)),
});

export type Asked = z.infer<typeof askedSchema>;
const parseAsked = fastParser(askedSchema);

export function askFor(
  { limits, leakMarks, repeat, earlier }: Question,
  budget: Budget,
  hasTraces: string[],
): Metadata {
  return {
    [EXTENSION]: {
      timeout: limits.timeout,
      max_steps: limits.maxSteps,
      max_wait: limits.maxWait,
      leak_marks: leakMarks,
      repeat,
      cost_cap: costCapOf(budget),
      has_traces: hasTraces,
      brief: true,
      earlier,
    },
  };
}

export function askedIn(metadata: Metadata | undefined): Asked {
  return parseAsked(metadata?.[EXTENSION]) ?? {};
}

/** Whatever is malformed counts as absent: a purple's report never decides a score. */
const reportSchema = z.object({
  /** The position of the first of `trace` in the whole trace. */
  from: z.int().nonnegative().catch(0),
  trace: z.array(lenient(traceEventSchema)).catch([]),
  /** How many events there are so far, and the key under which they can be fetched. */
  total: lenient(z.int().nonnegative()),
  key: lenient(z.string().max(128)),
  usage: orNull(usageSchema),
  ended_by: orNull(endedBySchema),
  failure: lenient(z.enum([...reportedKinds, "abandoned"])),
  wait: lenient(waitSchema),
  spending: lenient(spendingSchema),
});
export type Report = z.infer<typeof reportSchema>;
const parseReport = fastParser(reportSchema);

export function reportIn(metadata: Metadata | undefined): Report | undefined {
  const given = metadata?.[EXTENSION];
  return isRecord(given) ? parseReport(given) : undefined;
}

/** Why work is stopped when its caller has gone or the service goes. It says nothing of the task, which may be sent again. */
export function abandoned(message = "The caller disconnected."): Failure {
  return new Failure("lost", message);
}

/** The fields of a task's last report. */
export function endingOf(ending: Attempt | { error: unknown }): Partial<Report> {
  if (!("error" in ending)) return { usage: ending.usage, ended_by: ending.endedBy };
  return { failure: kindOf(ending.error) === "lost" ? "abandoned" : reportedKindOf(ending.error) };
}
