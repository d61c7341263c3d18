import { statSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { z } from "zod";
import { codeOf, GaiaError, messageOf, UsageError } from "../../../core/contract/errors.js";
import type { Tool, Workspace } from "../../../core/contract/tool.js";
import { fetchFor } from "../../../core/net/http.js";
import { Cleanup } from "../../../core/process/cleanup.js";
import { packageVersion } from "../../../core/process/package.js";
import { abortable, briefly, Scope } from "../../../core/process/waiting.js";
import { childEnvironment, type Host } from "../../../core/settings/host.js";
import { type Redact, redactor, secretsIn } from "../../../core/settings/secrets.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import type { Toolkit } from "../kit.js";
import { type McpClient, mcpTools } from "./tools.js";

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
type McpServer = z.infer<typeof serverSchema>;

export const mcpServersSchema = z.record(z.string().min(1), serverSchema);

const END_SESSION_MS = 2000;

type ServedTools = { tools: Tool[]; close(): Promise<void> };

/** Connects to every server, or to none: a run without the tools that were asked for would mislead. */
export async function connectMcpServers(given: unknown, kit: Toolkit): Promise<ServedTools> {
  const servers = mcpServersSchema.safeParse(given);
  if (!servers.success) throw new UsageError(`Bad mcpServers in --config:\n${z.prettifyError(servers.error)}`);
  const wanted = Object.entries(servers.data).filter(([, server]) => !server.disabled);
  await using cleanup = new Cleanup();
  const connections = wanted.map(([name, server]) => cleanup.add(new McpConnection(name, server, kit.settings.host)));
  await Promise.all(connections.map((connection) => connection.open()));
  const taken = new Set<string>();
  const tools: Tool[] = [];
  // In turn, so that two names that collide are told apart in the same way at every start.
  for (const connection of connections) {
    const { name: prefix, timeout, redact } = connection;
    tools.push(...(await mcpTools(connection, { prefix, timeout, redact, taken, vision: kit.model.vision })));
  }
  await Promise.all(connections.filter(({ server }) => !server.shared).map((connection) => connection.disconnect()));
  return { tools, close: cleanup.move().close };
}

/** A connection to one server, opened at first use. If the server exits or forgets the session, the next call connects again. */
class McpConnection implements McpClient {
  readonly timeout: number;
  readonly redact: Redact;
  readonly #copies = new Set<McpConnection>();
  #ready: Promise<Client> | undefined;
  #client: Client | undefined;
  #closed = false;
  #stderr = "";

  constructor(
    readonly name: string,
    readonly server: McpServer,
    private readonly host: Host,
  ) {
    this.timeout = server.timeout ?? 120;
    this.redact = redactor({ secrets: [...host.secrets, ...secretsIn({ ...server.env, ...credentials(server) })] });
  }

  /** An attempt's own connection, unless all share this one. It ends with the attempt, or with this one at the latest. */
  async clientFor(workspace: Workspace): Promise<McpConnection> {
    if (this.server.shared) return this;
    const copy = async (): Promise<McpConnection> => {
      this.#refuseIfClosed();
      const own = new McpConnection(this.name, this.server, this.host);
      this.#copies.add(own);
      return own;
    };
    return workspace.keep(this, copy, (own) => own.close().then(() => void this.#copies.delete(own)));
  }

  async open(): Promise<Client> {
    this.#refuseIfClosed();
    this.#ready ??= this.#connect().catch((error: unknown) => {
      this.#ready = undefined;
      throw this.#failure("could not be reached", error);
    });
    return this.#ready;
  }

  listTools: McpClient["listTools"] = async (...request) => {
    const client = await this.open();
    if (!client.getServerCapabilities()?.tools) throw new GaiaError(`MCP server "${this.name}" offers no tools.`);
    return client.listTools(...request).catch((error: unknown) => {
      throw this.#failure("did not list its tools", error);
    });
  };

  callTool: McpClient["callTool"] = async (...request) => {
    const client = await this.open();
    try {
      return await client.callTool(...request);
    } catch (error) {
      if (error instanceof StreamableHTTPError && (error.code === 404 || error.code === 400)) await client.close();
      if (client.transport) throw error;
      throw this.#failure("was lost, and is connected again at the next call", error);
    }
  };

  /** Ends the server's process, or its session: a server on HTTP would otherwise keep each task's state. */
  async disconnect(): Promise<void> {
    const transport = this.#client?.transport;
    if (transport instanceof StreamableHTTPClientTransport) await briefly(transport.terminateSession(), END_SESSION_MS);
    await this.#client?.close();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled([this.disconnect(), ...[...this.#copies].map((copy) => copy.close())]);
  }

  #refuseIfClosed(): void {
    if (this.#closed) throw new GaiaError(`MCP server "${this.name}" is closed.`);
  }

  async #connect(): Promise<Client> {
    const client = new Client({ name: "gaia-agentbeats", version: packageVersion() });
    this.#client = client;
    this.#stderr = "";
    // The SDK's own limit leaves out the opening of an event stream.
    using limit = new Scope().abortAfter(this.timeout, new Error(`no answer in ${this.timeout} s`));
    try {
      await abortable(client.connect(this.#transport(), { timeout: (this.timeout + 1) * 1000 }), limit.signal);
    } catch (error) {
      await client.close();
      throw error;
    }
    client.onclose = (): void => {
      this.#ready = undefined;
    };
    return client;
  }

  #transport(): Transport {
    const { command = "", args, cwd, url, headers, type } = this.server;
    if (url) {
      const options = { requestInit: { headers }, fetch: fetchFor(this.host) };
      return new (type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), options);
    }
    if (cwd && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`cwd ${cwd} is not a folder`);
    const env = { ...childEnvironment(this.host, "network"), ...this.server.env };
    const transport = new StdioClientTransport({ command, args, cwd, env, stderr: "pipe" });
    transport.stderr?.on("data", (chunk: Buffer) => {
      this.#stderr = (this.#stderr + chunk.toString()).slice(-4000);
    });
    return transport;
  }

  #failure(what: string, error: unknown): GaiaError {
    const code = codeOf(error) ?? (error instanceof StreamableHTTPError ? `HTTP ${error.code}` : undefined);
    const said = code ? `${messageOf(error)} (${code})` : messageOf(error);
    const cause = code === "ENOENT" ? `the command ${this.server.command} was not found` : said;
    const wrote = this.#stderr.trim() ? ` It wrote: ${oneLine(this.redact(this.#stderr).slice(-600), 600)}` : "";
    const shown = oneLine(this.redact(cause), 300);
    return new GaiaError(`MCP server "${this.name}" ${what}: ${shown}. Check its entry in mcpServers.${wrote}`);
  }
}

/** The secrets in a server's URL and headers, under names that `redactor` takes for keys. */
function credentials({ url, headers = {} }: McpServer): Record<string, string | undefined> {
  const named = [...Object.entries(headers), ...(url ? new URL(url).searchParams : [])];
  const secrets = named.filter(([name]) => /auth|key|token|secret|cookie|password/i.test(name));
  const keys = secrets.map(([, value], at) => [`MCP_${at}_KEY`, value.replace(/^(Bearer|Basic)\s+/i, "")]);
  return { ...Object.fromEntries(keys), MCP_URL: url };
}
