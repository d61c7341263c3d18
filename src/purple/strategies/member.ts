import type { Group } from "../../core/answers/tally.js";
import type { Model } from "../../core/contract/model.js";
import type { Emit } from "../../core/contract/trace.js";
import { type ConnectOptions, connectModel } from "../../core/model/connect.js";
import { modelSettings } from "../../core/settings/model.js";
import { loadConfigModule } from "../../core/settings/module.js";
import type { PurpleSettings } from "../../core/settings/settings.js";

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

/** Another model than the agent's own, at its own price. */
export async function connectOtherModel(
  main: PurpleSettings,
  own: PurpleSettings,
  options: ConnectOptions,
): Promise<Model> {
  const [ours, theirs] = [modelSettings(main), modelSettings(own)];
  if (options.prices || ours.model !== theirs.model || ours.baseUrl !== theirs.baseUrl)
    return connectModel(own, options);
  return connectModel(own, { prices: main.prices ?? (await loadConfigModule(main.config)).prices });
}
