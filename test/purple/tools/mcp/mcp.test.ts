import { randomUUID } from "node:crypto";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { packagePath } from "../../../../src/core/process/package.js";
import { isAlive } from "../../../../src/core/process/scratch.js";
import { connectMcpServers, mcpServersSchema } from "../../../../src/purple/tools/mcp/connection.js";
import { inputFrom, mcpTools } from "../../../../src/purple/tools/mcp/tools.js";
import { until } from "../../../support/cli.js";
import { deadUrl, serve } from "../../../support/http.js";
import { purpleOf } from "../../../support/settings.js";
import { modelInfo, toolContext } from "../../../support/tools.js";
import { makeServer } from "./server.mjs";

const secret = "dummy-token-0123456789";
const stdio = { command: process.execPath, args: [packagePath("test/purple/tools/mcp/server.mjs")] };

async function connect(servers, { env = {}, vision = false } = {}) {
  const connected = await connectMcpServers(mcpServersSchema.parse(servers), {
    settings: purpleOf(env),
    model: { ...modelInfo, vision },
  });
  onTestFinished(connected.close);
  const tool = (name) => connected.tools.find((candidate) => candidate.name === name);
  /** A task's calls. */
  const task = async () => {
    const context = await toolContext();
    const call = async (name, input = {}, signal = context.signal) =>
      tool(name).run(tool(name).input.parse(input), { ...context, signal });
    return { call, about: async () => JSON.parse((await call("s__about")).text), end: context.workspace.close };
  };
  return { ...connected, tool, task, ...(await task()) };
}

async function httpServer() {
  const sessions = new Map();
  const server = await serve(async (request, response) => {
    const id = request.headers["mcp-session-id"];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    const transport =
      sessions.get(id) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (made) => sessions.set(made, transport),
        onsessionclosed: (ended) => sessions.delete(ended),
      });
    if (!id) await makeServer().connect(transport);
    await transport.handleRequest(request, response, request.json);
  });
  return { ...server, sessions };
}

describe("a server on stdio", () => {
  it("gives its tools, gets only allowed variables, and ends at close", async () => {
    const servers = { s: { ...stdio, env: { SERVICE_TOKEN: secret, MODE: "fast" } } };
    const { call, tool, about, close } = await connect(servers, { env: { OPENAI_API_KEY: "sk-dummy-1", TZ: "UTC" } });
    expect(await call("s__add", { a: 2, b: 3 })).toEqual({ text: "5" });
    expect([tool("s__add").stateful, tool("s__code").stateful]).toEqual([false, true]);
    await expect(call("s__fail")).rejects.toThrow("bad key [redacted]");
    await expect(call("s__code", { code: "lower" })).rejects.toThrow(/pattern/);
    const { env, pid } = await about();
    expect(env).toMatchObject({ MODE: "fast", TZ: "UTC" });
    expect(Object.keys(env).filter((name) => /OPENAI|VITEST/.test(name))).toEqual([]);
    await close();
    await until(() => !isAlive(pid));
    await expect(call("s__add", { a: 1 })).rejects.toThrow("closed");
  });

  it("is told of a cancelled call, and is started again after it exits", async () => {
    const { call, about } = await connect({ s: stdio });
    const controller = new AbortController();
    await call("s__add", { a: 1 }, controller.signal);
    const waiting = call("s__wait", {}, controller.signal);
    await until(async () => (await about()).waits.started);
    controller.abort(new Error("task over"));
    await expect(waiting).rejects.toThrow("task over");
    await until(async () => (await about()).waits.cancelled);
    await expect(call("s__exit")).rejects.toThrow('MCP server "s" was lost');
    expect(await call("s__add", { a: 4 })).toEqual({ text: "4" });
  });

  it("has a process for each task, which ends with the task", async () => {
    const { task } = await connect({ s: stdio });
    const [first, second] = [await task(), await task()];
    const [one, other] = await Promise.all([first.about(), second.about()]);
    expect(one.pid).not.toBe(other.pid);
    await first.end();
    await until(() => !isAlive(one.pid));
    expect((await second.about()).pid).toBe(other.pid);
  });

  it("that cannot start is named, with the cause and without its key", async () => {
    await expect(connect({ gone: { command: "no-such-mcp-server" } })).rejects.toThrow(/"gone".*was not found/);
    await expect(connect({ s: { ...stdio, cwd: "/no/such/folder" } })).rejects.toThrow("is not a folder");
    const args = ["-e", "console.error('refused', process.env.A_KEY)"];
    await expect(connect({ s: { ...stdio, args, env: { A_KEY: secret } } })).rejects.toThrow("refused [redacted]");
  });
});

describe("a server on HTTP", () => {
  it.each([
    [undefined, [0, 1, 2, 1]],
    [true, [1, 1, 1, 1]],
  ])("with shared: %s, has %j sessions as two tasks begin and one ends", async (shared, expected) => {
    const { url, sessions } = await httpServer();
    const { task } = await connect({ s: { url, shared } });
    const [first, second] = [await task(), await task()];
    const counts = [sessions.size];
    for (const step of [() => Promise.all([first.about(), first.about()]), second.about, first.end]) {
      await step();
      counts.push(sessions.size);
    }
    expect(counts).toEqual(expected);
  });

  it("gets the headers, and is connected again when it forgets the session", async () => {
    const server = await httpServer();
    const { call } = await connect({ s: { url: server.url, headers: { Authorization: `Bearer ${secret}` } } });
    expect(await call("s__add", { a: 1, b: 1 })).toEqual({ text: "2" });
    expect(new Set(server.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${secret}`]));
    server.sessions.clear();
    await expect(call("s__add", { a: 1 })).rejects.toThrow("connected again");
    expect(await call("s__add", { a: 1 })).toEqual({ text: "1" });
  });

  it("can use the older event-stream transport", async () => {
    let transport;
    const server = await serve(async (request, response) => {
      if (request.method === "POST") return transport.handlePostMessage(request, response, request.json);
      transport = new SSEServerTransport("/messages", response);
      await makeServer().connect(transport);
    });
    const { call } = await connect({ s: { type: "sse", url: server.url } });
    expect(await call("s__add", { a: 6 })).toEqual({ text: "6" });
  });

  it("gives images only to a model with vision", async () => {
    const { url } = await httpServer();
    const seeing = await (await connect({ s: { url } }, { vision: true })).call("s__picture");
    expect(seeing.images).toEqual([{ mediaType: "image/png", bytes: Buffer.from([1, 2, 3]) }]);
    const blind = await (await connect({ s: { url } })).call("s__picture");
    expect(blind).toEqual({ text: expect.stringContaining("left out") });
  });

  it("has tool names that are valid and distinct, whatever the servers are called", async () => {
    const { url } = await httpServer();
    const names = ["my server", "my.server", "7", "é".repeat(80)];
    const { tools } = await connect({
      ...Object.fromEntries(names.map((name) => [name, { url }])),
      off: { url, disabled: true },
    });
    expect(new Set(tools.map(({ name }) => name)).size).toBe(28);
    for (const { name } of tools) expect(name).toMatch(/^[a-z_][\w-]{0,63}$/i);
  });

  it("that is down, silent or refuses is named, without the key", async () => {
    await expect(connect({ down: { url: await deadUrl() } })).rejects.toThrow(/"down".*ECONNREFUSED/);
    await expect(connect({ s: { url: (await serve(() => {})).url, timeout: 0.2 } })).rejects.toThrow("no answer in");
    const { url } = await serve((request, response) => response.writeHead(401).end(request.headers.authorization));
    const refused = connect({ s: { url, headers: { authorization: `Bearer ${secret}` } } });
    await expect(refused).rejects.toThrow(/Bearer \[redacted\] \(HTTP 401\)/);
  });
});

it("a connected client's tools keep their own names, and a call has a time limit", async () => {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "1" });
  await Promise.all([makeServer().connect(far), client.connect(near)]);
  const tools = await mcpTools(client, { timeout: 0.05 });
  await expect(tools.find(({ name }) => name === "wait").run({}, await toolContext())).rejects.toThrow("timed out");
});

it("the model sees the server's schema with references written out, and no pattern or length", () => {
  const node = { type: "object", properties: { id: { type: "integer" }, next: { $ref: "#/$defs/node" } } };
  const input = inputFrom({
    type: "object",
    properties: {
      pattern: { type: "string", pattern: "^a", maxLength: 99_999, description: "A pattern" },
      mode: { anyOf: [{ enum: ["a", "b"] }, { type: "null" }] },
      count: { type: "integer", default: 3 },
      list: { type: "array" },
      tree: { $ref: "#/$defs/node" },
    },
    required: ["pattern", "tree"],
    $defs: { node },
  });
  const schema = z.toJSONSchema(input, { io: "input" });
  expect(schema.required).toEqual(["pattern", "tree"]);
  expect(schema.properties).toEqual({
    pattern: { type: "string", description: "A pattern" },
    mode: { anyOf: [{ enum: ["a", "b"] }, { type: "null" }] },
    count: { type: "integer", default: 3 },
    list: { type: "array", items: {} },
    tree: {
      type: "object",
      properties: { id: { type: "integer" }, next: expect.objectContaining({ type: "object" }) },
    },
  });
  expect(JSON.stringify(schema)).not.toContain("$ref");
  expect(input.parse({ pattern: "a", tree: { id: 1 } })).toEqual({ pattern: "a", tree: { id: 1 } });
});

it("an entry needs either a command or an http URL", () => {
  for (const entry of [
    {},
    { command: "x", url: "http://127.0.0.1" },
    { url: "file:///x" },
    { command: "x", args: "y" },
  ]) {
    expect(mcpServersSchema.safeParse({ s: entry }).success).toBe(false);
  }
});
