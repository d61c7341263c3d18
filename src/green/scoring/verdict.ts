import { z } from "zod";
import { parseJson } from "../../core/text/json.js";

export const verdictSchema = z.object({ reason: z.string(), verdict: z.enum(["correct", "incorrect"]) });
export type JudgeVerdict = z.infer<typeof verdictSchema>;

const lenientSchema = z.object({
  reason: z.string().catch(""),
  verdict: z.string().trim().toLowerCase().pipe(verdictSchema.shape.verdict),
});

/** An object without another inside it. Braces count only outside its strings. */
const FLAT_OBJECT = /\{\s*"(?:[^"\\]|\\.)*"(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}/g;
const MAX_SEARCHED_CHARS = 10_000;

/**
 * The verdict in a judge's reply. Among other words it counts only if the graded `answer` does not hold it too, since
 * the judge may be quoting, and if nothing else in the reply says the opposite.
 */
export function verdictIn(reply: string, answer: string): JudgeVerdict | undefined {
  const bare = reply.trim().replace(/^```(?:json)?([\s\S]*)```$/i, "$1");
  const whole =
    parseJson(lenientSchema, bare) ?? lenientSchema.safeParse({ verdict: bare.replace(/[.*\s]/g, "") }).data;
  if (whole || reply.length > MAX_SEARCHED_CHARS) return whole;
  const graded = lettersOf(answer);
  const own = (reply.match(FLAT_OBJECT) ?? []).flatMap((json) => {
    const found = parseJson(lenientSchema, json);
    if (!found || graded.includes(lettersOf(json))) return [];
    return graded.includes(`verdict${found.verdict}`) && graded.includes(lettersOf(found.reason)) ? [] : [found];
  });
  if (new Set(own.map(({ verdict }) => verdict)).size !== 1) return undefined;
  const isDenied = own[0]?.verdict === "correct" && /\b(incorrect|not correct)\b/i.test(reply.replace(FLAT_OBJECT, ""));
  return isDenied ? undefined : own.at(-1);
}

/** A quotation may differ from its source in spacing, quotes and letter case. */
function lettersOf(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}
