import { SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { describe, expect, it } from "vitest";
import { post, purple, rpc, streamed, userMessage } from "../../support/agents.js";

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

describe("a task that the SDK's client started without waiting", () => {
  async function started() {
    let answer;
    const reply = new Promise((resolve) => (answer = resolve));
    const { url } = await purple(() => reply);
    const client = await new ClientFactory().createFromUrl(url);
    const request = { message: { ...current, taskId: "" }, configuration: { returnImmediately: true } };
    return { url, client, answer, task: await client.sendMessage(SendMessageRequest.fromJSON(request)) };
  }

  it("can be followed by two subscribers, and is there to fetch afterwards", async () => {
    const { client, answer, task } = await started();
    expect(task.status.state).toBe(TaskState.TASK_STATE_WORKING);
    const streams = [client.resubscribeTask({ id: task.id }), client.resubscribeTask({ id: task.id })];
    for (const stream of streams) expect((await stream.next()).value.payload.value.id).toBe(task.id);
    answer("42");
    for (const stream of streams) {
      const kinds = [];
      for await (const { payload } of stream) kinds.push(payload.$case);
      expect(kinds).toEqual(["artifactUpdate", "statusUpdate"]);
    }
    const { status, artifacts } = await client.getTask({ id: task.id });
    expect([status.state, artifacts[0].parts[0].content.value]).toEqual([TaskState.TASK_STATE_COMPLETED, "42"]);
  });

  it("stays cancelled, however often it is cancelled and whatever it then answers", async () => {
    const { client, answer, task } = await started();
    const cancelled = { status: { state: TaskState.TASK_STATE_CANCELED }, artifacts: [] };
    expect(await client.cancelTask({ id: task.id })).toMatchObject(cancelled);
    answer("42");
    expect(await client.cancelTask({ id: task.id })).toMatchObject(cancelled);
    expect(await client.getTask({ id: task.id })).toMatchObject(cancelled);
  });

  it("is in no list of tasks", async () => {
    const { url } = await started();
    expect((await rpc(url, "ListTasks", {}, { headers: { "A2A-Version": "1.0" } })).tasks).toEqual([]);
  });
});

it.each([
  ["tasks/cancel", "0.3", (id) => ({ id }), -32002],
  ["CancelTask", "1.0", (id) => ({ id }), -32002],
  ["tasks/resubscribe", "0.3", (id) => ({ id }), -32004],
  ["SubscribeToTask", "1.0", (id) => ({ id }), -32004],
  ["SubscribeToTask", "1.0", () => ({ id: "unknown" }), -32001],
  ["CancelTask", "1.0", () => ({ id: "unknown" }), -32001],
  ["GetTask", "1.0", () => ({ id: " " }), -32602],
  ["SendMessage", "1.0", () => ({}), -32602],
  ["SendStreamingMessage", "1.0", () => ({ message: { ...current, messageId: "" } }), -32602],
  ["CreateTaskPushNotificationConfig", "1.0", (taskId) => ({ taskId, url: "http://127.0.0.1/" }), -32003],
  ["GetExtendedAgentCard", "1.0", () => ({}), -32004],
])("%s of A2A %s gets the protocol's own error code once a task has ended", async (method, version, params, code) => {
  const { url } = await purple(() => "42");
  const [{ id }] = await streamed(url, userMessage("Q?"));
  const response = await post(url, method, params(id), { headers: { "A2A-Version": version } });
  expect(await response.text()).toContain(`"code":${code}`);
});
