import { pythonFloat } from "../../core/answers/python-float.js";
import { official } from "../../core/answers/scorers.js";

export interface Ballot {
  member: string;
  answer: string;
}

export interface Group<B extends Ballot = Ballot> {
  /** The commonest spelling, then the shortest. */
  answer: string;
  ballots: B[];
}

/** The official scorer accepts one of the two for the other. */
export function sameAnswer(a: string, b: string): boolean {
  // That scorer reads any word as infinity, so a gold of "inf" would gather every answer in words.
  const accepts = (answer: string, gold: string): boolean => pythonFloat(gold) !== Infinity && official(answer, gold);
  return a.toLowerCase() === b.toLowerCase() || accepts(a, b) || accepts(b, a);
}

/** Largest group first; among equals, the one with the earliest ballot. */
export function tally<B extends Ballot>(ballots: readonly B[]): Group<B>[] {
  const groups: B[][] = [];
  for (const ballot of ballots) {
    // The scorer's rule is not transitive, so a ballot must match all of a group.
    const group = groups.find((members) => members.every(({ answer }) => sameAnswer(answer, ballot.answer)));
    if (group) group.push(ballot);
    else groups.push([ballot]);
  }
  return groups.sort((a, b) => b.length - a.length).map((group) => ({ answer: spelling(group), ballots: group }));
}

function spelling(ballots: readonly Ballot[]): string {
  const answers = ballots.map(({ answer }) => answer);
  const count = (answer: string): number => answers.filter((other) => other === answer).length;
  return answers.toSorted((a, b) => count(b) - count(a) || a.length - b.length)[0] ?? "";
}

export function describeTally(groups: readonly Group[]): string {
  return groups
    .map(({ answer, ballots }) => `"${answer}": ${ballots.map(({ member }) => member).join(", ")}`)
    .join("; ");
}
