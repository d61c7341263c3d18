import type { Scorer } from "../contract/benchmark.js";
import { pythonFloat } from "./python-float.js";

type SameNumber = (answer: number, gold: number) => boolean;

const separator = /[,;]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python's `\s` includes these four.
const whitespace = /[\p{White_Space}\x1c-\x1f]/gu;
const punctuation = /[!-/:-@[-`{-~]/g;

/** Gives the verdict of the GAIA leaderboard's scorer, quirks included. */
export const official: Scorer = (answer, gold) => matches(answer, gold, (a, b) => a === b);

/** Accepts whatever `official` does, and numbers within 0.01. */
export const tolerant: Scorer = (answer, gold) => matches(answer, gold, (a, b) => a === b || withinAHundredth(a, b));

export const scorers = { official, tolerant } as const;
export type ScorerName = keyof typeof scorers;

/** The gold answer picks the rule: a number, a list, or text. */
function matches(answer: string, gold: string, same: SameNumber): boolean {
  const number = pythonFloat(gold);
  if (number !== undefined) return same(numberIn(answer), number);
  if (separator.test(gold)) return listMatches(answer.split(separator), gold.split(separator), same);
  return folded(answer).replace(punctuation, "") === folded(gold).replace(punctuation, "");
}

function listMatches(answers: string[], golds: string[], same: SameNumber): boolean {
  if (answers.length !== golds.length) return false;
  return golds.every((gold, at) => {
    const [answer, number] = [answers[at] ?? "", pythonFloat(gold)];
    return number === undefined ? folded(answer) === folded(gold) : same(numberIn(answer), number);
  });
}

function numberIn(answer: string): number {
  return pythonFloat(answer.replace(/[$%,]/g, "")) ?? Infinity;
}

function folded(text: string): string {
  return text.replace(whitespace, "").toLowerCase();
}

/** In binary, 1.01 − 1 is a little over 0.01. The slack covers that, and is capped so that it never counts. */
function withinAHundredth(answer: number, gold: number): boolean {
  const slack = Math.min(2 * Number.EPSILON * Math.max(Math.abs(answer), Math.abs(gold)), 1e-4);
  return Math.abs(answer - gold) <= 0.01 + slack;
}
