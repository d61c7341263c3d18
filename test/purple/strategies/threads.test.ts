import { describe, expect, it, onTestFinished } from "vitest";
import { Board } from "../../../src/purple/strategies/team/board.js";
import { TurnScheduler } from "../../../src/purple/strategies/team/scheduler.js";
import { connectToThreads } from "../../../src/purple/strategies/team/thread-server.js";

/** Three MCP clients on one server. With `busy`, somebody is at work, so that waiting makes sense. */
async function threads({ busy = true } = {}) {
  const events = [];
  const board = new Board(["ann", "bob", "cy"], (event) => events.push(event));
  const scheduler = new TurnScheduler({ due: () => (busy ? ["cy"] : []), takeTurn: () => new Promise(() => {}) }, 3);
  scheduler.settle();
  const connect = async (name) => {
    const client = await connectToThreads(name, { board, scheduler, directory: "ann, bob and cy" });
    onTestFinished(() => client.close());
    const call = async (tool, input = {}) => {
      const { content, isError } = await client.callTool({ name: tool, arguments: input });
      if (isError) throw new Error(content[0].text);
      return content[0].text;
    };
    return Object.assign(call, { client });
  };
  const [ann, bob, cy] = await Promise.all(board.members.map(connect));
  await ann("create_thread", { name: "t", participants: ["bob"] });
  return { ann, bob, cy, board, events };
}

describe("the thread server", () => {
  it("has the eight tools", async () => {
    const { ann } = await threads();
    expect((await ann.client.listTools()).tools.map(({ name }) => name).sort()).toEqual([
      "add_participant",
      "close_thread",
      "create_thread",
      "list_agents",
      "remove_participant",
      "send_message",
      "wait_for_agent_messages",
      "wait_for_mentions",
    ]);
    expect(await ann("list_agents")).toBe("ann, bob and cy");
  });

  it("gives a mention once, whether it came before or during the wait", async () => {
    const { ann, bob } = await threads();
    await ann("send_message", { thread: "t", content: "one", mentions: ["@Bob"] });
    expect(await bob("wait_for_mentions")).toBe("[t] ann to bob: one");
    const waiting = bob("wait_for_mentions");
    await ann("send_message", { thread: "t", content: "for nobody" });
    await ann("send_message", { thread: "t", content: "two", mentions: ["bob"] });
    expect(await waiting).toBe("[t] ann to bob: two");
    expect(await bob("wait_for_agent_messages", { agents: ["ann"] })).toBe("[t] ann: for nobody");
    expect(await bob("wait_for_mentions", { seconds: 0.05 })).toBe("No message yet.");
  });

  it("ends a wait at once when nobody is at work", async () => {
    const { bob } = await threads({ busy: false });
    expect(await bob("wait_for_mentions", { seconds: 120 })).toMatch(/^Everyone is waiting/);
  });

  it("lets only participants write or be mentioned", async () => {
    const { ann, cy, events } = await threads();
    const message = { thread: "t", content: "hello" };
    await expect(cy("send_message", message)).rejects.toThrow(/does not include you/);
    await expect(ann("send_message", { ...message, mentions: ["cy"] })).rejects.toThrow(/cy is not on t/);
    await expect(ann("add_participant", { thread: "t", agent: "dee" })).rejects.toThrow(/The agents are: ann, bob, cy/);
    await ann("add_participant", { thread: "t", agent: "cy" });
    await cy("send_message", message);
    await ann("remove_participant", { thread: "t", agent: "cy" });
    await expect(cy("send_message", message)).rejects.toThrow(/does not include you/);
    expect(events.map(({ member, action }) => `${member} ${action}`)).toEqual([
      "ann create",
      "ann add",
      "cy message",
      "ann remove",
    ]);
  });

  it("shrinks a closed thread to its summary, and takes no more on it", async () => {
    const { ann, bob, board } = await threads();
    await ann("send_message", { thread: "t", content: "a long story" });
    await ann("close_thread", { thread: "t", summary: "short" });
    expect([board.read("bob", 1000), board.read("cy", 1000)]).toEqual(["[t, closed] short", ""]);
    await expect(bob("send_message", { thread: "t", content: "more" })).rejects.toThrow(/is closed/);
    expect(await ann("create_thread", { name: "t", participants: [] })).toBe("t-2");
  });
});
