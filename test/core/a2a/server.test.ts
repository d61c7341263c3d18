import { describe, expect, it } from "vitest";
import { post, purple, streamed, userMessage } from "../../support/agents.js";

const current = { messageId: "m", role: "ROLE_USER", parts: [{ text: "Q?" }], taskId: "unknown" };

describe("a message that names a task", () => {
  it.each([
    ["message/send", "0.3", userMessage("Q?", { taskId: "unknown" })],
    ["message/stream", "0.3", userMessage("Q?", { taskId: "unknown" })],
    ["SendMessage", "1.0", current],
    ["SendStreamingMessage", "1.0", current],
  ])("gets TaskNotFound from %s if the task is unknown, and starts no work", async (method, version, message) => {
    const asked = [];
    const { url } = await purple(({ text }) => String(asked.push(text)));
    const response = await post(url, method, { message }, { headers: { "A2A-Version": version } });
    expect(await response.text()).toContain('"code":-32001');
    expect(asked).toEqual([]);
  });

  it("starts a new task if the named one is known", async () => {
    const { url } = await purple(() => "42");
    const [first] = await streamed(url, userMessage("Q?"));
    const events = await streamed(url, userMessage("Again?", { taskId: first.id }));
    expect(events[0].id).not.toBe(first.id);
    expect(events.at(-1).status.state).toBe("completed");
  });
});

describe("a card", () => {
  it.each(["0.3", "1.0"])("may be cached and revalidated by a caller of A2A %s", async (version) => {
    const url = `${(await purple(() => "")).url}/.well-known/agent-card.json`;
    const { headers } = await fetch(url, { headers: { "A2A-Version": version } });
    expect(headers.get("cache-control")).toMatch(/max-age=[1-9]/);
    const conditional = { "A2A-Version": version, "if-none-match": headers.get("etag"), "cache-control": "max-age=0" };
    expect((await fetch(url, { headers: conditional })).status).toBe(304);
  });
});
