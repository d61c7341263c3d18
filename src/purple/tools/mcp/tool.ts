import { z } from "zod";
import { UsageError } from "../../../core/contract/errors.js";
import type { Tool, Workspace } from "../../../core/contract/tool.js";
import type { Toolkit } from "../kit.js";
import { mcpServersSchema } from "./config.js";
import { McpConnection } from "./connection.js";
import { mcpTools } from "./tools.js";

export interface McpConnections {
  tools: Tool[];
  close(): Promise<void>;
}

/** Connects to every server, or to none: a run without the tools that were asked for would mislead. */
export async function connectMcpServers(given: unknown, { settings, model }: Toolkit): Promise<McpConnections> {
  const servers = mcpServersSchema.safeParse(given);
  if (!servers.success) throw new UsageError(`Bad mcpServers in --config:\n${z.prettifyError(servers.error)}`);
  const wanted = Object.entries(servers.data).filter(([, server]) => !server.disabled);
  const connections = wanted.map(([name, server]) => new McpConnection(name, server, settings.host));
  const close = async (): Promise<void> => {
    await Promise.allSettled(connections.map((connection) => connection.close()));
  };
  try {
    await Promise.all(connections.map((connection) => connection.open()));
    const taken = new Set<string>();
    const tools: Tool[] = [];
    // In turn, so that two names that collide are told apart in the same way at every start.
    for (const connection of connections) {
      const { name: prefix, timeout, redact, shared } = connection;
      const clientFor = shared ? undefined : (workspace: Workspace) => ownConnection(connection, workspace);
      tools.push(...(await mcpTools(connection, { prefix, timeout, redact, taken, clientFor, vision: model.vision })));
    }
    await Promise.all(connections.filter(({ shared }) => !shared).map((connection) => connection.disconnect()));
    return { tools, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** An attempt's own connection to the server, which ends with the attempt. */
function ownConnection(connection: McpConnection, workspace: Workspace): Promise<McpConnection> {
  return workspace.keep(
    connection,
    async () => connection.copy(),
    (own) => own.close(),
  );
}
