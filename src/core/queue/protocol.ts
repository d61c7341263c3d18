import { z } from "zod";
import { costCapOf, costCapSchema, spendingSchema } from "../attempt/remote-budget.js";
import { type Budget, waitSchema } from "../contract/attempt.js";
import { agentProfileSchema } from "../contract/profile.js";
import { endedBySchema, leakMarksSchema, type Question } from "../contract/solver.js";
import { traceEventSchema } from "../contract/trace.js";
import { usageSchema } from "../contract/usage.js";

/** Of jobs, updates and presence alike. `format`, `launcher` and the `returned` updates must keep their shape in every version. */
export const QUEUE_FORMAT = 1;

export const QUEUE_NAME = "tasks";
export const PREFIX = "gaia";

export const keys = {
  /** A set of worker ids, some of which may be dead. */
  workers: `${PREFIX}:workers`,
  /** Expires unless the worker renews it. */
  worker: (id: string): string => `${PREFIX}:worker:${id}`,
  /** The ids of the jobs that a launcher still waits for. It expires with the launcher. */
  wanted: (launcher: string): string => `${PREFIX}:wanted:${launcher}`,
  /** The numbers of a job's calls that may start, under a cap on cost. */
  grants: (job: string): string => `${PREFIX}:grants:${job}`,
  /** A stream from the workers to one launcher. */
  updates: (launcher: string): string => `${PREFIX}:news:${launcher}`,
};

export const envelopeSchema = z.object({ format: z.number(), launcher: z.string() });

const questionSchema = z.object({
  text: z.string(),
  files: z.array(
    z.object({
      name: z.string(),
      mediaType: z.string(),
      bytes: z.string().transform((base64): Uint8Array => Buffer.from(base64, "base64")),
    }),
  ),
  limits: z.object({
    timeout: z.number().positive().optional(),
    maxSteps: z.int().positive().optional(),
    maxWait: z.number().nonnegative().optional(),
  }),
  leakMarks: leakMarksSchema.optional(),
  repeat: z.int().nonnegative().optional(),
});

export const jobSchema = envelopeSchema.extend({ question: questionSchema, costCap: costCapSchema.optional() });
export type JobData = z.input<typeof jobSchema>;

/** Field by field, so that nothing else of a task can reach Redis. */
export function jobFor(
  launcher: string,
  { text, files, limits, leakMarks, repeat }: Question,
  budget: Budget,
): JobData {
  const encoded = files.map(({ name, mediaType, bytes }) => {
    return { name, mediaType, bytes: Buffer.from(bytes).toString("base64") };
  });
  return {
    format: QUEUE_FORMAT,
    launcher,
    question: { text, files: encoded, limits, leakMarks, repeat },
    costCap: costCapOf(budget),
  };
}

const attemptSchema = z.object({ reply: z.string(), endedBy: endedBySchema.nullable(), usage: usageSchema.nullable() });

export const statusUpdateSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("started"), worker: z.string() }),
  z.object({ type: z.literal("event"), event: traceEventSchema }),
  z.object({ type: z.literal("answered"), attempt: attemptSchema }),
  z.object({
    type: z.literal("failed"),
    message: z.string(),
    timeout: z.boolean(),
    trouble: z.enum(["outage", "spoiled", "cost"]).optional(),
  }),
  z.object({ type: z.literal("wait"), wait: waitSchema }),
  z.object({ type: z.literal("spending"), spending: spendingSchema }),
  /** The worker is leaving, through no fault of the task. */
  z.object({ type: z.literal("returned"), message: z.string() }),
]);
export type StatusUpdate = z.infer<typeof statusUpdateSchema>;

export const presenceSchema = z.object({
  format: z.literal(QUEUE_FORMAT),
  id: z.string(),
  /** Counts up, which shows life without trusting two machines' clocks to agree. */
  beat: z.number(),
  slots: z.int().positive(),
  profile: agentProfileSchema,
});
export type Presence = z.infer<typeof presenceSchema>;
