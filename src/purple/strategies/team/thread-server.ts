import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { packageVersion } from "../../../core/process/package.js";
import { Scope } from "../../../core/process/waiting.js";
import { type Board, lineOf, type Post } from "./board.js";
import type { TurnScheduler } from "./scheduler.js";

interface Threads {
  board: Board;
  scheduler: TurnScheduler;
  /** One line for each member. */
  directory: string;
}

const MOST_WAIT_SECONDS = 120;
const [text, agents, seconds] = [z.string(), z.array(z.string()), z.number().optional()];

/** An MCP client on the thread server. The connection says who is speaking, so no member can write as another. */
export async function connectToThreads(member: string, threads: Threads): Promise<Client> {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: member, version: packageVersion() });
  await Promise.all([threadServer(member, threads).connect(far), client.connect(near)]);
  return client;
}

function threadServer(me: string, { board, scheduler, directory }: Threads): McpServer {
  const server = new McpServer({ name: "gaia-threads", version: packageVersion() });

  function offer<Shape extends z.ZodRawShape>(
    name: string,
    description: string,
    shape: Shape,
    run: (input: z.output<z.ZodObject<Shape>>, signal: AbortSignal) => unknown,
  ): void {
    const inputSchema: z.ZodObject = z.object(shape);
    server.registerTool(name, { description, inputSchema }, async (input, { signal }): Promise<CallToolResult> => {
      const said = await run(input as z.output<z.ZodObject<Shape>>, signal);
      scheduler.recheck();
      return { content: [{ type: "text", text: String(said ?? "Done.") }] };
    });
  }

  /** Without `limit` there is no time-out, which would only cost a step: the scheduler ends a wait that is in vain. */
  async function wait(look: () => Post[], limit: number | undefined, signal: AbortSignal): Promise<string> {
    using scope = new Scope(signal);
    if (limit !== undefined && limit > 0) scope.abortAfter(Math.min(limit, MOST_WAIT_SECONDS), "time");
    const posts = await scheduler.wait(me, look, scope.signal);
    for (const post of posts) post.readBy.add(me);
    if (posts.length > 0) return posts.map(lineOf).join("\n");
    return scope.signal.aborted ? "No message yet." : "Everyone is waiting, so nothing will come. Act, or answer.";
  }

  offer("list_agents", "List the team.", {}, () => directory);
  offer("create_thread", "Open a thread. Gives its name.", { name: text, participants: agents }, (input) =>
    board.create(me, input.name, input.participants),
  );
  offer("add_participant", "Add an agent to a thread.", { thread: text, agent: text }, ({ thread, agent }) =>
    board.add(me, thread, agent),
  );
  offer("remove_participant", "Take an agent off a thread.", { thread: text, agent: text }, ({ thread, agent }) =>
    board.remove(me, thread, agent),
  );
  offer(
    "send_message",
    "Write on a thread. Only the agents in mentions act on it.",
    { thread: text, content: text, mentions: agents.optional() },
    ({ thread, content, mentions }) => board.send(me, thread, content, mentions ?? []),
  );
  offer("wait_for_mentions", "Wait until you are mentioned.", { seconds }, (input, signal) =>
    wait(() => board.mentioning(me), input.seconds, signal),
  );
  offer("wait_for_agent_messages", "Wait until one of these agents writes.", { agents, seconds }, (input, signal) => {
    const writers = input.agents.map((name) => board.memberNamed(name));
    return wait(() => board.unread(me).filter(({ from }) => writers.includes(from)), input.seconds, signal);
  });
  offer("close_thread", "Close a thread. Only its summary stays.", { thread: text, summary: text }, (input) =>
    board.close(me, input.thread, input.summary),
  );
  return server;
}
