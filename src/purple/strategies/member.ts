import type { Emit, TraceEvent } from "../../core/contract/trace.js";
import { connectModel } from "../../core/model/connect.js";
import type { Model } from "../../core/model/model.js";
import { loadConfigModule } from "../../core/settings/module.js";
import type { PurpleSettings } from "../../core/settings/settings.js";

/** What one voter or team member does in one run of the loop. */
export interface Logbook {
  /** Passes events on under the member's name. */
  emit: Emit;
  /** Its latest tool calls with their results, for someone who must weigh its answer. */
  evidence(maxChars: number): string;
}

const CALLS_SHOWN = 3;

export function openLogbook(member: string, emit: Emit, counts: (tool: string) => boolean = () => true): Logbook {
  const lines: string[] = [];
  return {
    emit(event: TraceEvent): void {
      if (event.type === "tool" && !event.failed && counts(event.call.name)) {
        lines.push(`${event.call.name} ${clip(event.call.arguments, 300)} gave: ${event.output}`);
        lines.splice(0, lines.length - CALLS_SHOWN);
      }
      emit({ ...event, member });
    },
    evidence: (maxChars) => lines.map((line) => clip(line, maxChars / lines.length)).join("\n"),
  };
}

export function clip(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, Math.max(maxChars - 1, 0)).toWellFormed()}…`;
}

/** A model beside the agent's own, at the same prices, so that no call is missing from an attempt's cost. */
export async function connectSecondModel(settings: PurpleSettings): Promise<Model> {
  return connectModel(settings, settings.prices ?? (await loadConfigModule(settings.config)).prices);
}
