import { extractAnswer } from "./extract.js";

/** Whether the reply points out its answer, with a tag or a `FINAL ANSWER:` line. */
export function hasMarkedAnswer(reply: string): boolean {
  return extractAnswer(reply) !== reply.trim();
}
