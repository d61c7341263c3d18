import { z } from "zod";

/** A command-line agent as the user gives it: by flags, or under `agents` in `--config`. */
export const commandAgentSchema = z.strictObject({
  /** The program and its arguments. */
  command: z.array(z.string()).min(1),
  /** `NAME=VALUE`, or the `NAME` of a variable to pass through. */
  env: z.array(z.string()).optional(),
  /** Further files and folders that it may read. */
  allow: z.array(z.string()).optional(),
  stateTemplate: z.string().optional(),
  unconfined: z.boolean().optional(),
});
export type CommandAgent = z.infer<typeof commandAgentSchema>;

/** The same with its name, and the folder from which its relative paths start. */
export const placedCommandSchema = z.object({
  ...commandAgentSchema.shape,
  name: z.string().optional(),
  folder: z.string(),
});
export type PlacedCommand = z.infer<typeof placedCommandSchema>;
