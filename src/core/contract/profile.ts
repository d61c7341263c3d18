import { isUndefined, omitBy } from "es-toolkit";
import { z } from "zod";

const scalar = z.union([z.string(), z.number(), z.boolean()]);

export const factsSchema = z.record(z.string(), scalar);
export type Facts = z.infer<typeof factsSchema>;

/** Leaves out what is not set. */
export function definedFacts(given: Partial<Facts>): Facts {
  return omitBy(given, isUndefined) as Facts;
}

export const modelInfoSchema = z.object({
  /** As resolved: never `builtin`. */
  name: z.string(),
  /** A provider such as `openai`, a server such as `llama-server` or `litellm`, or `other`. */
  server: z.string(),
  /** The wire format that it starts with: `chat`, `responses` or `anthropic`. */
  api: z.string().optional(),
  build: z.string().nullable(),
  /** Tokens. */
  window: z.number(),
  /** Neither the user, the endpoint nor the catalogue gave the window. */
  window_guessed: z.boolean().optional(),
  /** The prompt size above which its prices rise. The agent stays below it, unless the user set the window. */
  price_tier: z.number().optional(),
  /** How many requests the endpoint serves at once, where it says. */
  slots: z.number().nullable(),
  vision: z.boolean(),
  tool_calls: z.enum(["native", "schema"]),
  /** The sampling fields that are sent. Empty means the provider's defaults. */
  sampling: factsSchema,
  /** The day on which the endpoint says that it will stop serving the model. */
  shutdown_date: z.string().optional(),
});
export type ModelInfo = z.infer<typeof modelInfoSchema>;

export function shutdownWarning({ name, shutdown_date }: ModelInfo): string | undefined {
  return (
    shutdown_date && `The endpoint gives ${shutdown_date} as the shutdown date of ${name}. Choose a newer --model.`
  );
}

/** What an agent says of itself on its card. A run records it, so it must never hold a key. */
export const agentProfileSchema = z.object({
  /** `solo`, `vote`, `team`, or `wrap` for a wrapped command. */
  strategy: z.string(),
  model: modelInfoSchema.nullable(),
  tools: z.array(z.string()),
  /** Tools that cannot work on the agent's machine, with the reason. */
  tools_off: z.record(z.string(), z.string()),
  prompt_hash: z.string().nullable(),
  /** Whatever else makes two runs differ, such as `sandbox`, `leak_guard`, `web_cache`, `votes` or `shared_memory`. */
  facts: factsSchema,
});
export type AgentProfile = z.infer<typeof agentProfileSchema>;

/** How many tasks the agent can work on without any waiting for another, or null where it does not say. */
export function tasksAtOnce(profile: AgentProfile | null): number | null {
  const slots = Number(profile?.model?.slots ?? profile?.facts.slots);
  const callsAtOnce = Math.max(Number(profile?.facts.votes) || 1, 1);
  return slots >= 1 ? Math.max(Math.floor(slots / callsAtOnce), 1) : null;
}
