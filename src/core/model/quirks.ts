import type { Facts } from "../contract/profile.js";
import type { EndpointFault } from "./faults.js";

/** What an endpoint's refusals have taught. It is learned once, and holds for all later requests. */
export interface Quirks {
  /** The sampling fields that are sent. */
  sampling: Facts;
  toolChoice: boolean;
  /** OpenAI's newest models reason with tools only on `/v1/responses`. */
  responsesApi: boolean;
}

/** Quirks under which the refused request can pass, and a sentence for the trace. Undefined when there are none. */
export function adapt(fault: EndpointFault, quirks: Quirks): { quirks: Quirks; note: string } | undefined {
  const said = `${fault.detail.param ?? ""} ${fault.message}`;
  const names = (field: string): boolean => new RegExp(`\\b${field}\\b`).test(said);
  const resampled = (sampling: Facts, note: string): ReturnType<typeof adapt> => ({
    quirks: { ...quirks, sampling },
    note,
  });
  const { max_tokens, ...rest } = quirks.sampling;
  const effort = quirks.sampling.reasoning_effort;

  if (/tools/i.test(said) && (names("reasoning_effort") || said.includes("/v1/responses")) && !quirks.responsesApi) {
    if (effort !== undefined) return { quirks: { ...quirks, responsesApi: true }, note: "Using /v1/responses." };
    const note = "This model takes tools here only without reasoning. Set --reasoning-effort to let it reason.";
    return resampled({ ...quirks.sampling, reasoning_effort: "none" }, note);
  }
  if (max_tokens !== undefined && names("max_completion_tokens")) {
    return resampled({ ...rest, max_completion_tokens: max_tokens }, "Sending max_tokens as max_completion_tokens.");
  }
  if (quirks.toolChoice && names("tool_choice")) {
    return { quirks: { ...quirks, toolChoice: false }, note: "The endpoint refuses tool_choice." };
  }
  const refused = Object.keys(quirks.sampling).find(names);
  if (refused === undefined) return undefined;
  const others = Object.fromEntries(Object.entries(quirks.sampling).filter(([field]) => field !== refused));
  return resampled(others, `The endpoint refuses ${refused}, so its own default is used.`);
}
