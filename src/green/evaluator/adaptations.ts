import type { Solver } from "../../core/contract/solver.js";
import type { EventOf, TraceEvent } from "../../core/contract/trace.js";
import { oneLine } from "../../core/text/terminal-text.js";
import type { RunWriter } from "../store/folder.js";
import { latestSetup, type Setup } from "../store/records.js";

/** Any agent can send such notes, so what is kept of them is bounded. */
const MAX_NOTES = 20;
const MAX_NOTE_CHARS = 300;

/** When an endpoint makes the agent change its requests, says so once, and records what is really sent. */
export function recordingAdaptations(solver: Solver, writer: RunWriter, tell: (text: string) => void): Solver {
  const see = (event: TraceEvent): void => {
    if (event.type !== "note" || event.kind !== "adapted") return;
    const { agent } = latestSetup(writer.current().environment);
    const known = agent.adapted?.notes ?? [];
    const text = oneLine(event.text, MAX_NOTE_CHARS);
    if (known.includes(text) || known.length >= MAX_NOTES) return;
    writer.recordAgent(adaptedAgent(agent, [...known, text], event.sent));
    tell(text);
  };
  return (question, context) =>
    solver(question, {
      ...context,
      emit(event): void {
        see(event);
        context.emit(event);
      },
    });
}

function adaptedAgent(agent: Setup["agent"], notes: string[], sent: EventOf<"note">["sent"] = {}): Setup["agent"] {
  const { profile } = agent;
  const { model: name, api, ...sampling } = sent;
  const adapted = { notes, requested: agent.adapted?.requested ?? profile?.model ?? null };
  if (!profile?.model || name !== profile.model.name) return { ...agent, adapted };
  return { ...agent, adapted, profile: { ...profile, model: { ...profile.model, api: String(api), sampling } } };
}
