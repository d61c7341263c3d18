/** Longer than any answer that a question asks for. */
const MAX_BARE_CHARS = 240;

const SIGNS_OF_PROSE = [
  // Several lines, a label such as "Answer:", markup, or a sentence's end in Chinese or Japanese.
  /\n|\p{L}[:：](\s|$)|\*\*|`|\\boxed|\$.+\$|[。！？]/u,
  // A sentence's end after three words or more, in any language.
  /^\S+(\s+\S+){2,}[.!?…]["”)]?$/,
  /\b(answer|is|are|was|were|has|have|had|equals|cannot|unable|sorry|let me|(it|that|there)['’]s)\b.*\S|\bI['’ ][a-z]/i,
];

/** Whether a reply that marks no answer can be scored as it stands. A wrong "no" costs only one more call. */
export function isBareAnswer(reply: string): boolean {
  return reply.length < MAX_BARE_CHARS && !SIGNS_OF_PROSE.some((sign) => sign.test(reply));
}
