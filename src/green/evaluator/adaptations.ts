import type { EventOf, TraceEvent } from "../../core/contract/trace.js";
import { oneLine } from "../../core/text/terminal-text.js";
import type { RunWriter } from "../store/folder.js";
import { latestSetup, type Setup } from "../store/records.js";

/** Any agent can send such notes, so what is kept of them is bounded. */
const MAX_NOTES = 20;
const MAX_NOTE_CHARS = 300;

/** When an endpoint makes the agent change its requests, says so once, and records what is really sent. */
export function recordAdaptation(event: TraceEvent, writer: RunWriter, tell: (text: string) => void): void {
  if (event.type !== "note" || event.kind !== "adapted") return;
  const setup = latestSetup(writer.environment);
  const known = setup.agent.adapted?.notes ?? [];
  const text = oneLine(event.text, MAX_NOTE_CHARS);
  if (known.includes(text) || known.length >= MAX_NOTES) return;
  setup.agent = adaptedAgent(setup.agent, [...known, text], event.sent);
  writer.saveEnvironment();
  tell(text);
}

function adaptedAgent(agent: Setup["agent"], notes: string[], sent: EventOf<"note">["sent"] = {}): Setup["agent"] {
  const { profile } = agent;
  const { model: name, api, ...sampling } = sent;
  const adapted = { notes, requested: agent.adapted?.requested ?? profile?.model ?? null };
  if (!profile?.model || name !== profile.model.name) return { ...agent, adapted };
  return { ...agent, adapted, profile: { ...profile, model: { ...profile.model, api: String(api), sampling } } };
}
