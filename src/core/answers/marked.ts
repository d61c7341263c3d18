import { extractAnswer } from "./extract.js";

/** Whether the reply points out its answer, with a tag, a `FINAL ANSWER:` line or a box. */
export function hasMarkedAnswer(reply: string): boolean {
  return extractAnswer(reply) !== reply.trim();
}
