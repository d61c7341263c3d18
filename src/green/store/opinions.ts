import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { dropTornLine, lineOf, writeFailure } from "./files.js";
import { readLeniently } from "./reader.js";
import { type AttemptRow, attemptRowSchema, type StoredRun, tryKey } from "./records.js";

/** The causes that a diagnosing model chooses from: a label, and what it means. */
export const opinionCauses = {
  "misread-question": ["Misread the question", "it answered something else, or missed a condition"],
  "source-not-found": ["Source not found", "it never reached the right source, or relied on a wrong one"],
  "misread-source": [
    "Misread a source",
    "the right page, file or image was shown, and it took the wrong thing from it",
  ],
  "tool-failure": ["Tool failure", "a tool failed, was blocked, or did not show what the source holds"],
  reasoning: ["Reasoning or calculation", "it had the facts, and its logic, code or arithmetic was wrong"],
  "gave-up": ["Guessed or gave up", "it answered without evidence, went in circles, or ran out of steps or time"],
  "answer-format": ["Answer format", "it found the right value and gave it in the wrong form, unit or order"],
  "doubtful-gold": ["Doubtful gold", "its answer looks right, and the gold is out of date or ambiguous"],
} as const;
export const opinionCauseSchema = z.enum(Object.keys(opinionCauses) as (keyof typeof opinionCauses)[]);

/** A line of `diagnoses.jsonl`: a model's opinion on why an attempt failed. `started_at` tells it from a later try. */
const opinionSchema = attemptRowSchema.pick({ task_id: true, repeat_index: true, started_at: true }).extend({
  format_version: z.literal(1),
  model: z.string(),
  /** The first step that went wrong. Null when the trace has none to blame. */
  step: z.number().nullable(),
  member: z.string().nullable(),
  cause: opinionCauseSchema,
  advice: z.string(),
  /** US dollars. */
  cost: z.number().nullable(),
});
export type Opinion = z.infer<typeof opinionSchema>;

export function readOpinions(run: StoredRun): Map<AttemptRow, Opinion> {
  const rows = new Map(run.rows.map((row) => [tryKey(row), row]));
  const opinions = new Map<AttemptRow, Opinion>();
  for (const opinion of readLeniently(join(run.dir, "diagnoses.jsonl"), opinionSchema)) {
    const row = rows.get(tryKey(opinion));
    if (row) opinions.set(row, opinion);
  }
  return opinions;
}

/** Without an opinion, it only proves that one can be stored. */
export function appendOpinion(run: StoredRun, opinion?: Opinion): void {
  const path = join(run.dir, "diagnoses.jsonl");
  try {
    dropTornLine(path);
    appendFileSync(path, opinion ? lineOf(opinion) : "");
  } catch (error) {
    throw writeFailure(path, error);
  }
}
