import type { Group } from "../../core/answers/tally.js";
import type { Emit } from "../../core/contract/trace.js";

/** What one voter or team member does in one run of the loop. */
export interface MemberLog {
  onEvent: Emit;
  /** Its latest tool calls with their results, for someone who must weigh its answer. */
  evidence(maxChars: number): string;
}

const CALLS_SHOWN = 3;

export function openMemberLog(counts: (tool: string) => boolean = () => true): MemberLog {
  const lines: string[] = [];
  return {
    onEvent(event): void {
      if (event.type === "tool" && !event.failed && counts(event.call.name)) {
        lines.push(`${event.call.name} ${clip(event.call.arguments, 300)} gave: ${event.output}`);
        lines.splice(0, lines.length - CALLS_SHOWN);
      }
    },
    evidence: (maxChars) => lines.map((line) => clip(line, maxChars / lines.length)).join("\n"),
  };
}

export interface Ballot {
  member: string;
  answer: string;
}

export function describeTally(groups: readonly Group<Ballot>[]): string {
  return groups
    .map(({ answer, ballots }) => `"${answer}": ${ballots.map(({ member }) => member).join(", ")}`)
    .join("; ");
}

export function clip(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, Math.max(maxChars - 1, 0)).toWellFormed()}…`;
}
