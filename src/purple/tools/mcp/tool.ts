import { z } from "zod";
import { UsageError } from "../../../core/contract/errors.js";
import type { Tool } from "../../../core/contract/tool.js";
import { Cleanup } from "../../../core/process/cleanup.js";
import type { Toolkit } from "../kit.js";
import { McpConnection, mcpServersSchema } from "./connection.js";
import { mcpTools } from "./tools.js";

interface McpTools {
  tools: Tool[];
  close(): Promise<void>;
}

/** Connects to every server, or to none: a run without the tools that were asked for would mislead. */
export async function connectMcpServers(given: unknown, { settings, model }: Toolkit): Promise<McpTools> {
  const servers = mcpServersSchema.safeParse(given);
  if (!servers.success) throw new UsageError(`Bad mcpServers in --config:\n${z.prettifyError(servers.error)}`);
  const wanted = Object.entries(servers.data).filter(([, server]) => !server.disabled);
  await using cleanup = new Cleanup();
  const connections = wanted.map(([name, server]) => cleanup.add(new McpConnection(name, server, settings.host)));
  await Promise.all(connections.map((connection) => connection.open()));
  const taken = new Set<string>();
  const tools: Tool[] = [];
  // In turn, so that two names that collide are told apart in the same way at every start.
  for (const connection of connections) {
    const { name: prefix, timeout, redact } = connection;
    tools.push(...(await mcpTools(connection, { prefix, timeout, redact, taken, vision: model.vision })));
  }
  await Promise.all(connections.filter(({ shared }) => !shared).map((connection) => connection.disconnect()));
  return { tools, close: cleanup.move().close };
}
