import type { Group } from "../../core/answers/tally.js";
import type { Facts } from "../../core/contract/profile.js";
import type { ModelChoice, Strategy, StrategyContext } from "../../core/contract/strategy.js";
import type { TraceEvent } from "../../core/contract/trace.js";
import type { ConnectOptions } from "../../core/model/connect.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import { clipped } from "../../core/text/shorten.js";

/**
 * Makes one of our strategies from its settings, when the executor starts. It gets nothing that a user's does not.
 * `facts` are settings that the card and a run's record should name.
 */
export type StrategyMaker = (
  settings: PurpleSettings,
  describe: StrategyContext["describe"],
) => Promise<{ strategy: Strategy; facts?: Facts }>;

/** A model that comes from our settings, with the words by which its errors name them. */
export interface NamedChoice extends ModelChoice, Pick<ConnectOptions, "priceSetting" | "keyName"> {}

export interface Ballot {
  member: string;
  answer: string;
}

const CALLS_SHOWN = 3;

export function describeTally(groups: readonly Group<Ballot>[]): string {
  return groups
    .map(({ answer, ballots }) => `"${answer}": ${ballots.map(({ member }) => member).join(", ")}`)
    .join("; ");
}

/** The latest tool calls of a voter or team member with their results, for someone who must weigh its answer. */
export function evidenceIn(events: readonly TraceEvent[], maxChars: number, tools?: readonly string[]): string {
  const lines = events
    .filter((event) => event.type === "tool")
    .filter(({ failed, call }) => !failed && (tools?.includes(call.name) ?? true))
    .slice(-CALLS_SHOWN)
    .map(({ call, output }) => `${call.name} ${clipped(call.arguments, 300)} gave: ${output}`);
  return lines.map((line) => clipped(line, maxChars / lines.length)).join("\n");
}
