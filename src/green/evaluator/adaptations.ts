import type { TraceEvent } from "../../core/contract/trace.js";
import { oneLine } from "../../core/text/terminal-text.js";
import { latestSetup } from "../store/records.js";
import type { RunContext } from "./attempt.js";

/** Any agent can send such notes, so what is kept of them is bounded. */
const MAX_NOTES = 20;
const MAX_NOTE_CHARS = 300;

/** When an endpoint makes the agent change its requests, says so once, and records what is really sent. */
export function recordAdaptation(event: TraceEvent, { writer, tell }: RunContext): void {
  if (event.type !== "note" || event.kind !== "adapted") return;
  const setup = latestSetup(writer.environment);
  const { adapted, profile } = setup.agent;
  const known = adapted?.notes ?? [];
  const text = oneLine(event.text, MAX_NOTE_CHARS);
  if (known.includes(text) || known.length >= MAX_NOTES) return;
  const requested = adapted?.requested ?? profile?.model ?? null;
  setup.agent = { ...setup.agent, adapted: { notes: [...known, text], requested } };
  const { model: name, api, ...sampling } = event.sent ?? {};
  if (profile?.model && name === profile.model.name)
    setup.agent.profile = { ...profile, model: { ...profile.model, api: String(api), sampling } };
  writer.saveEnvironment();
  tell(text);
}
