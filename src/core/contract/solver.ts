import { z } from "zod";
import type { AttemptContext } from "./attempt.js";
import type { TraceEvent } from "./trace.js";
import type { Usage } from "./usage.js";

export interface Attachment {
  name: string;
  mediaType: string;
  bytes: Uint8Array;
}

export interface Limits {
  /** Seconds from now. */
  timeout?: number;
  maxSteps?: number;
  /** Seconds for which an outage may be waited out, off the clock. An evaluator that sets it also repeats a spoiled attempt. */
  maxWait?: number;
}

/** An earlier exchange of the same conversation. */
export interface Turn {
  question: string;
  reply: string;
}

/** Lets the leak guard recognise a task's id on a page without learning the id. See `hashMark`. */
export const leakMarksSchema = z.object({ salt: z.string().max(128), hashes: z.array(z.string().max(128)).max(16) });
export type LeakMarks = z.infer<typeof leakMarksSchema>;

/** All that an agent may know of a task. It must never hold the gold answer or the task's id. */
export interface Question {
  text: string;
  files: Attachment[];
  limits: Limits;
  history?: Turn[];
  /** The A2A context id, where the question came in a conversation. */
  conversation?: string;
  leakMarks?: LeakMarks;
  /** Which of a run's repeats this is, from 0, so that an agent with a fixed seed can vary it. */
  repeat?: number;
  /** The attempt's own trace so far, when it goes on after a stop. `limits.timeout` is then the time that is left. */
  earlier?: readonly TraceEvent[];
}

/** `answer` is the model's own choice to stop; the rest name the limit, or the endpoint fault, that forced a last call. */
export const endedBySchema = z.enum(["answer", "steps", "deadline", "repetition", "context", "cost", "fault"]);
export type EndedBy = z.infer<typeof endedBySchema>;

export interface Attempt {
  reply: string;
  /** Null when the agent does not say. */
  endedBy: EndedBy | null;
  usage: Usage | null;
}

/** Anything that can answer a question. It rejects when it has no reply, and stops its work when the signal aborts. */
export type Solver = (question: Question, context: AttemptContext) => Promise<Attempt>;
