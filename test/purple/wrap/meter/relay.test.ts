import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { TranscriptReader } from "../../../../src/core/contract/transcript.js";
import { attempt, endpoint, REAL_KEY, sse } from "./support.js";

const user = (content) => ({ role: "user", content });
const parameters = { type: "object", properties: { a: { type: "number" } } };
const theirs = { model: "theirs", temperature: 1.5, top_p: 0.1 };
const ask = (openai, fields) => openai.chat.completions.create({ ...theirs, messages: [user("Q?")], ...fields });

/** An agent's loop of one tool call, with each provider's client. It gives the last reply's text. */
const agents = {
  async chat({ openai }, stream) {
    const request = {
      ...theirs,
      messages: [{ role: "system", content: "Be brief." }, user("Q?")],
      tools: [{ type: "function", function: { name: "add", parameters } }],
    };
    const { completions } = openai.chat;
    const send = async () =>
      (await (stream ? completions.stream(request).finalChatCompletion() : completions.create(request))).choices[0]
        .message;
    const reply = await send();
    request.messages.push(reply, { role: "tool", tool_call_id: reply.tool_calls[0].id, content: "417" });
    return (await send()).content;
  },
  async responses({ openai: { responses } }, stream) {
    const tools = [{ type: "function", name: "add", parameters }];
    const request = { ...theirs, instructions: "Be brief.", input: [user("Q?")], tools };
    const send = () => (stream ? responses.stream(request).finalResponse() : responses.create(request));
    const { output } = await send();
    request.input.push(...output, { type: "function_call_output", call_id: output[0].call_id, output: "417" });
    return (await send()).output[0].content[0].text;
  },
  async anthropic({ anthropic: { messages } }, stream) {
    const tools = [{ name: "add", input_schema: parameters }];
    const request = { ...theirs, max_tokens: 99, system: "Be brief.", messages: [user("Q?")], tools };
    const send = () => (stream ? messages.stream(request).finalMessage() : messages.create(request));
    const { content } = await send();
    const result = { type: "tool_result", tool_use_id: content[0].id, content: [{ type: "text", text: "417" }] };
    request.messages.push({ role: "assistant", content }, user([result]));
    return (await send()).content[0].text;
  },
};

const adder = (body) => (JSON.stringify(body).includes("417") ? { text: "It is 417." } : { call: ["add", { a: 400 }] });

describe.each(Object.keys(agents))("an agent that speaks %s", (api) => {
  it.each([false, true])("gets its replies, a trace and usage, streaming: %s", async (stream) => {
    const { env, posts } = await endpoint(adder);
    const metered = await attempt({ ...env, GAIA_TEMPERATURE: "0.3", GAIA_PRICES: "10,100,1" });
    expect(await agents[api](metered, stream)).toBe("It is 417.");

    for (const { json, headers } of posts) {
      expect([json.model, json.temperature, json.top_p]).toEqual(["ours", 0.3, undefined]);
      expect(headers.authorization).toBe(`Bearer ${REAL_KEY}`);
    }
    const call = { id: "call_1", name: "add", arguments: '{"a":400}' };
    expect(metered.events.filter(({ type }) => type !== "context")).toMatchObject([
      { type: "prompt", text: "Q?" },
      { type: "model", step: 1, calls: [call] },
      { type: "tool", step: 1, call, output: "417", failed: false },
      { type: "model", step: 2, text: "It is 417." },
    ]);
    const usage = { steps: 2, tool_calls: 1, prompt_tokens: 200, cached_tokens: 80, completion_tokens: 20 };
    expect(metered.session.recorder.usage()).toMatchObject({ ...usage, cost: expect.closeTo(0.00328, 9) });
    const reader = new TranscriptReader();
    const { messages, tools } = metered.events.flatMap((event) => reader.read(event) ?? []).at(-1).after;
    expect(messages.map(({ role, content }) => [role, content])).toEqual([
      ["system", "Be brief."],
      ["user", "Q?"],
      ["assistant", null],
      ["tool", "417"],
      ["assistant", "It is 417."],
    ]);
    expect(tools).toMatchObject([{ function: { name: "add", parameters } }]);
  });
});

describe("the meter", () => {
  it("passes a stream on as it comes, and hides the usage chunk that only it asked for", async () => {
    let finish;
    const { env } = await endpoint((_, response, eventsOf) => {
      const events = eventsOf({ text: "ab" }).map(sse);
      response.writeHead(200, { "content-type": "text/event-stream" }).write(events.splice(0, 2).join(""));
      finish = () => response.end(events.join(""));
    });
    const { openai, session } = await attempt(env);
    for await (const { choices } of await ask(openai, { stream: true })) if (choices[0].delta.content === "a") finish();
    expect(session.recorder.usage()).toMatchObject({ prompt_tokens: 100 });
  });

  it("replaces reasoning and token limits, keeps other fields, and adds the extra body", async () => {
    const { env, posts } = await endpoint(() => ({ text: "Hi" }));
    const { openai, anthropic } = await attempt({ ...env, GAIA_REASONING_EFFORT: "low", GAIA_EXTRA_BODY: '{"x": 1}' });
    await ask(openai, { reasoning_effort: "high", max_tokens: 5, seed: 3, stop: ["END"] });
    await openai.responses.create({ ...theirs, input: "Q?", reasoning: { effort: "high", summary: "auto" } });
    const thinking = { type: "enabled", budget_tokens: 2000 };
    await anthropic.messages.create({ ...theirs, messages: [user("Q?")], max_tokens: 4000, thinking });
    const common = { model: "ours", x: 1 };
    expect(posts.map(({ json: { messages: _, ...fields } }) => fields)).toEqual([
      { ...common, reasoning_effort: "low", stop: ["END"] },
      { ...common, input: "Q?", reasoning: { effort: "low", summary: "auto" } },
      { ...common, max_tokens: 4000, thinking: { type: "adaptive" }, output_config: { effort: "low" } },
    ]);
  });

  it("passes on each history as it was sent, whether it grew, shrank or was rewritten", async () => {
    const { env, posts } = await endpoint(() => ({ text: "Hi" }));
    const { openai } = await attempt(env);
    const histories = [["é"], ["é", "b"], ["c", "b", "d"], ["c"]].map((texts) => texts.map(user));
    for (const messages of histories) await ask(openai, { messages });
    expect(posts.map(({ json }) => json.messages)).toEqual(histories);
  });

  it("drops a sampling field of ours that the endpoint refuses, and says so", async () => {
    const refusal = JSON.stringify({ error: { message: "Unsupported value", param: "temperature" } });
    const { env, posts } = await endpoint((body, response) =>
      "temperature" in body ? response.writeHead(400).end(refusal) : { text: "Hi" },
    );
    const { openai, ofType } = await attempt({ ...env, GAIA_TEMPERATURE: "0" });
    await ask(openai);
    await ask(openai);
    expect([posts.length, ofType("note")]).toMatchObject([3, [{ kind: "adapted", sent: { api: "chat" } }]]);
  });

  it("gives the agent a refusal in the endpoint's words, without the real key, and counts no step", async () => {
    const error = { code: "context_length_exceeded", message: `Too long for ${REAL_KEY}` };
    const { env } = await endpoint((_, response) => response.writeHead(400).end(JSON.stringify({ error })));
    const { openai, events } = await attempt(env, { maxSteps: 1 });
    const refused = { status: 400, code: error.code, message: "400 Too long for [redacted]" };
    for (const stream of [false, true]) await expect(ask(openai, { stream })).rejects.toMatchObject(refused);
    expect(JSON.stringify(events)).not.toContain(REAL_KEY);
  });

  it("reads the history that a request names by previous_response_id", async () => {
    const { openai, ofType } = await attempt((await endpoint(adder)).env);
    const { id } = await openai.responses.create({ ...theirs, input: "Q?" });
    const input = [{ type: "function_call_output", call_id: "call_1", output: "417" }];
    await openai.responses.create({ ...theirs, input, previous_response_id: id });
    expect(ofType("tool")).toMatchObject([{ call: { name: "add" }, output: "417" }]);
  });

  it.each([
    [{ call: ["add", {}] }, "Observation: 417", { call: { name: "add" }, failed: false }],
    [
      { text: "<code>\nprint(417)\n" },
      "Observation: 417",
      { call: { name: "code", arguments: '{"code":"print(417)"}' } },
    ],
    [{ text: "```bash\nls\n```" }, "Error: no such file", { call: { name: "bash" }, failed: true }],
    [{ text: '<tool_call>{"name": "add", "arguments": {}}</tool_call>' }, "417", { call: { name: "add" } }],
  ])("takes a user's message after %j for the tool's result", async (reply, output, expected) => {
    const { openai, ofType } = await attempt((await endpoint(() => reply)).env);
    await ask(openai);
    await ask(openai, { messages: [user("A title for this?")] });
    await ask(openai, { messages: [user("Q?"), { role: "assistant", content: "Calling." }, user(output)] });
    expect(ofType("tool")).toMatchObject([{ step: 1, output, ...expected }]);
  });

  it("serves only its own attempt, and only the model's routes", async () => {
    const { env, posts } = await endpoint(() => ({ text: "Hi" }));
    const [own, other] = [await attempt(env), await attempt(env)];
    const { base_url, api_key } = own.placeholders;
    const bare = `${new URL(base_url).origin}/v1/chat/completions`;
    const status = async (url, key = "none", body = '{"messages": []}') =>
      (await fetch(url, { method: "POST", headers: { authorization: `Bearer ${key}` }, body })).status;
    expect([await status(bare), await status(bare, other.placeholders.api_key)]).toEqual([401, 401]);
    expect([await status(`${base_url}/embeddings`), await status(bare, api_key, "[")]).toEqual([404, 400]);
    expect(posts).toEqual([]);
    expect([await status(bare, api_key), await status(`${base_url}/chat/completions`)]).toEqual([200, 200]);
    expect((await own.openai.models.list()).data).toMatchObject([{ id: "ours" }]);
  });
});

it.each(["chat", "responses"])("asks for the flex tier in %s, and keeps its queue off the clock", async (api) => {
  const { env, posts } = await endpoint((body) => sleep(1700, adder(body)));
  const metered = await attempt({ ...env, GAIA_SERVICE_TIER: "flex" }, { timeout: 3, maxWait: 60 });
  expect(await agents[api](metered, false)).toBe("It is 417.");
  expect(posts.map(({ json }) => json.service_tier)).toEqual(["flex", "flex"]);
});
