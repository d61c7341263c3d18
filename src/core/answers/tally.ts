import { pythonFloat } from "./python-float.js";

export interface Group<Ballot> {
  /** The commonest spelling, then the shortest. */
  answer: string;
  ballots: Ballot[];
}

/**
 * Whether two answers differ only in what the official scorer overlooks. Unlike that scorer, which goes by the gold's
 * type, this rule is symmetric and transitive, and never takes "3.5" or "3, 5" for "35".
 */
export function sameAnswer(a: string, b: string): boolean {
  return normalForm(a) === normalForm(b);
}

/** Groups equal answers, for `--strategy vote` and `majority_vote` alike. Largest first; among equals, the earliest. */
export function tally<Ballot extends { answer: string }>(ballots: readonly Ballot[]): Group<Ballot>[] {
  const groups = new Map<string, Ballot[]>();
  for (const ballot of ballots) {
    const form = normalForm(ballot.answer);
    groups.set(form, [...(groups.get(form) ?? []), ballot]);
  }
  return [...groups.values()]
    .sort((a, b) => b.length - a.length)
    .map((group) => ({ answer: commonestSpelling(group.map(({ answer }) => answer)), ballots: group }));
}

function normalForm(answer: string): string {
  const text = answer.trim().toLowerCase();
  if (/^[-+$]{0,2}\d{1,3}(,\d{3})+(\.\d*)?%?$/.test(text)) return numberIn(text.replaceAll(",", "")) ?? text;
  const items = text.split(/[,;]/).map((item) => item.replace(/\s/g, ""));
  if (items.length > 1) return items.map((item) => numberIn(item) ?? item).join();
  const [item = ""] = items;
  // Punctuation just before a digit is a sign, a decimal point or the like.
  return numberIn(item) ?? (item.replace(/[!-/:-@[-`{-~](?!\d)|(?<=\p{L})[-_.](?=\d)/gu, "") || item);
}

function numberIn(text: string): string | undefined {
  const number = pythonFloat(text.replace(/[$%]/g, ""));
  return Number.isFinite(number) ? String(number) : undefined;
}

function commonestSpelling(answers: readonly string[]): string {
  const count = (answer: string): number => answers.filter((other) => other === answer).length;
  return answers.toSorted((a, b) => count(b) - count(a) || a.length - b.length)[0] ?? "";
}
