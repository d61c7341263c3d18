import { randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import pLimit from "p-limit";
import type { Tool, ToolContext } from "../../core/contract/tool.js";
import type { Emit } from "../../core/contract/trace.js";
import { base64Of } from "../../core/model/adapters/shared.js";
import { listen } from "../../core/net/listen.js";
import { isSameToken, refuseBrowsers, refuseForeignHost } from "../../core/net/request-guards.js";
import { packageVersion } from "../../core/process/package.js";
import { runCalls } from "../agent/calls.js";
import { specsOf } from "../agent/tool-specs.js";
import type { Recorder } from "./meter/recorder.js";

/** Our tools as an MCP server on loopback, for one attempt. Its address holds a token that is of no use later. */
export async function serveTools(
  tools: readonly Tool[],
  context: ToolContext,
  recorder: Recorder,
): Promise<{ url: string; close(): Promise<void> }> {
  const path = `/${randomBytes(16).toString("hex")}/mcp`;
  const inOrder = pLimit(1);
  const emit: Emit = (event) => (event.type === "tool" ? recorder.served(event) : recorder.emit(event));
  let count = 0;

  async function call(name: string, input: unknown): Promise<CallToolResult> {
    const { stateful, files } = tools.find((tool) => tool.name === name) ?? {};
    const made = { id: `mcp_${++count}`, name, arguments: JSON.stringify(input) };
    const run = (): ReturnType<typeof runCalls> => runCalls([made], tools, 0, { ...context, emit });
    const [{ text = "", images = [], failed = false } = {}] = await (stateful || files ? inOrder(run) : run());
    const pictures = images.map((image) => ({
      type: "image" as const,
      mimeType: image.mediaType,
      data: base64Of(image),
    }));
    return { content: [{ type: "text", text }, ...pictures], isError: failed };
  }

  /** The attempt holds all the state, so each request gets a server without a session. */
  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refusal = refuseForeignHost(request) ?? refuseBrowsers(request);
    if (refusal) return void response.writeHead(refusal.status).end(refusal.message);
    if (!isSameToken(request.url?.replace(/\/$/, "") ?? "", path)) return void response.writeHead(404).end();
    if (request.method !== "POST") return void response.writeHead(405, { allow: "POST" }).end();
    const server = new Server({ name: "gaia", version: packageVersion() }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: specsOf(tools).map(({ name, description, parameters }) => {
        return { name, description, inputSchema: { ...parameters, type: "object" as const } };
      }),
    }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => call(params.name, params.arguments ?? {}));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
    response.once("close", () => void server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response);
  }

  const { url, close } = await listen((request, response) => {
    handle(request, response).catch(() => response.destroy());
  });
  return { url: url + path, close };
}
