export type AnswerForm = "tag" | "line" | "bare";

/** Opens the paragraph that our green puts after a question. */
export const formatRequestOpening = "Answer format:";

/** The form that a prompt asks for last. A green that asks for none may score the whole reply. */
export function requestedForm(prompt: string): AnswerForm {
  const tag = lastIndexOf(prompt, /<\/?answer>/gi);
  // "Put your final answer: <answer>…</answer>" and "give the final answer" ask for no such line.
  const line = Math.max(
    lastIndexOf(prompt, /FINAL[ _]ANSWER\*{0,2} ?:|["'`]FINAL ANSWER["'`]/g),
    lastIndexOf(prompt, /(?<=(?:^|["'`*:])[ \t]{0,8})final answer\*{0,2} ?:/gim),
  );
  if (tag === line) return "bare";
  return tag > line ? "tag" : "line";
}

export function formatAnswer(answer: string, form: AnswerForm): string {
  if (form === "tag") return `<answer>${answer}</answer>`;
  // A reader of this form stops at the end of the line.
  if (form === "line") return `FINAL ANSWER: ${answer.trim().replace(/\s+/g, " ")}`;
  return answer;
}

/** The question alone, where our green's paragraph on the format follows it. Any other prompt is unchanged. */
export function withoutFormatRequest(prompt: string): string {
  const start = prompt.lastIndexOf(`\n\n${formatRequestOpening}`);
  const paragraph = prompt.slice(start).trim();
  return start >= 0 && !paragraph.includes("\n") && paragraph.includes("</answer>") ? prompt.slice(0, start) : prompt;
}

function lastIndexOf(text: string, pattern: RegExp): number {
  let last = -1;
  for (const match of text.matchAll(pattern)) last = match.index;
  return last;
}
