/** A real MCP server for the tests. Run as a program, it serves on stdio. */
import { fileURLToPath } from "node:url";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });

export function makeServer() {
  const server = new McpServer({ name: "test", version: "1" });
  const waits = { started: 0, cancelled: 0 };
  const inputSchema = { a: z.number().describe("First"), b: z.number().optional() };
  const add = { description: "Adds.", inputSchema, annotations: { readOnlyHint: true } };
  server.registerTool("add", add, ({ a, b = 0 }) => text(a + b));
  server.registerTool("code", { inputSchema: { code: z.string().regex(/^[A-Z]+$/) } }, ({ code }) => text(code));
  server.registerTool("picture", {}, () => ({ content: [{ type: "image", mimeType: "image/png", data: "AQID" }] }));
  server.registerTool("fail", {}, () => ({ ...text(`bad key ${process.env.SERVICE_TOKEN}`), isError: true }));
  server.registerTool("about", {}, () => text(JSON.stringify({ env: process.env, pid: process.pid, waits })));
  server.registerTool("exit", {}, () => process.exit(1));
  server.registerTool("wait", {}, ({ signal }) => {
    waits.started++;
    signal.addEventListener("abort", () => waits.cancelled++);
    return new Promise(() => {});
  });
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await makeServer().connect(new StdioServerTransport());
