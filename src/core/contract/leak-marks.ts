import { hash, randomUUID } from "node:crypto";
import type { LeakMarks } from "./solver.js";

/** Letter case is ignored, since pages print ids either way. */
export function hashMark(salt: string, word: string): string {
  return hash("sha256", salt + word.toLowerCase());
}

/** An id under 12 characters, such as `7`, could stand on any innocent page, so it gets no mark. */
export function leakMarksFor(taskId: string): LeakMarks {
  const salt = randomUUID();
  return { salt, hashes: taskId.length < 12 ? [] : [hashMark(salt, taskId)] };
}
