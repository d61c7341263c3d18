import { z } from "zod";

const strings = z.record(z.string(), z.string());

/** One object rather than a union, so that a mistake is reported by its own field. Other clients' keys are ignored. */
const serverSchema = z
  .object({
    command: z.string().min(1).optional(),
    args: z.array(z.string()).optional(),
    env: strings.optional(),
    cwd: z.string().optional(),
    url: z.url({ protocol: /^https?$/ }).optional(),
    headers: strings.optional(),
    /** Only `sse` has an effect: it chooses the older HTTP transport. */
    type: z.string().optional(),
    disabled: z.boolean().optional(),
    /** All tasks use one connection. Otherwise each task has its own, so that none sees another's state. */
    shared: z.boolean().optional(),
    /** Seconds. */
    timeout: z.number().positive().max(86_400).optional(),
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), "Give either command or url.");

export const mcpServersSchema = z.record(z.string().min(1), serverSchema);
export type McpServers = z.infer<typeof mcpServersSchema>;
export type McpServer = z.infer<typeof serverSchema>;
