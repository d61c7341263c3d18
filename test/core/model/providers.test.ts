import { describe, expect, it } from "vitest";
import { executor } from "../../support/agents.js";
import { serve } from "../../support/http.js";
import { calls, completion, httpError, scriptedModel } from "../../support/model.js";

const done = "<answer>2</answer>";
const sum = (number = 1) => calls(["python_calculator", { expression: `${number} + 1` }]);
const stream = (events) => (_, response) =>
  response
    .writeHead(200, { "content-type": "text/event-stream" })
    .end(events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join(""));

async function run(script, env = {}, question = {}) {
  const model = await scriptedModel(script);
  const agent = await executor({ ...model.env, ...env });
  return { ...(await agent.ask("Q?", question)), bodies: model.bodies, agent };
}

describe("Claude", () => {
  async function claude(mind, limits) {
    const server = await serve(({ url, json }, response) =>
      url === "/v1/messages" ? mind(json) : response.writeHead(404).end(),
    );
    const agent = await executor({ OPENAI_BASE_URL: `${server.url}/v1/messages`, OPENAI_MODEL: "claude-opus-5" });
    const attempt = await agent.ask("Q?", { limits }).catch((error) => error);
    return { attempt, bodies: server.requests.flatMap(({ json }) => json ?? []) };
  }

  it("gets our words outside its tool results, and no tools to choose on the last step", async () => {
    const use = { type: "tool_use", id: "a", name: "python_calculator", input: { expression: "1 + 1" } };
    const mind = ({ tool_choice }) => ({ content: [tool_choice ? { type: "text", text: done } : use] });
    const { attempt, bodies } = await claude(mind, { maxSteps: 2 });
    expect([attempt.reply, bodies[1].tool_choice]).toEqual(["2", { type: "none" }]);
    expect(bodies[1].messages.at(-1).content).toMatchObject([
      { type: "tool_result", content: "2" },
      { type: "text", text: expect.stringContaining("out of steps") },
    ]);
  });

  it("is not nudged after a refusal, which is no empty reply", async () => {
    const { attempt, bodies } = await claude(() => ({ content: [], stop_reason: "refusal" }), {});
    expect([attempt.message, bodies.length]).toEqual([expect.stringContaining("declined"), 2]);
  });
});

it("empty replies end a task only when they come in a row", async () => {
  const { reply, endedBy } = await run(["", "", sum(1), "", "", sum(2), "", done]);
  expect([reply, endedBy]).toEqual(["2", "answer"]);
});

describe("Gemini", () => {
  const gemini = { OPENAI_MODEL: "gemini-3.5-flash" };

  it("is asked again after a malformed call, which costs no step", async () => {
    const malformed = { choices: [{ finish_reason: "function_call_filter: MALFORMED_FUNCTION_CALL" }] };
    const { usage, endedBy } = await run([malformed, malformed, malformed, done], gemini);
    expect([endedBy, usage.steps]).toEqual(["answer", 1]);
  });

  it("gets a signature on a call that was repaired from text", async () => {
    const written = '<tool_call>{"name": "python_calculator", "arguments": {"expression": "1 + 1"}}</tool_call>';
    const { bodies } = await run([written, done], gemini);
    expect(bodies[1].messages[2].tool_calls[0].extra_content.google.thought_signature).toBeTruthy();
  });
});

describe("a window", () => {
  it.each([
    ["gpt-6.3-astra", { price_tier: 272_000 }],
    ["claude-opus-5-6", { window_guessed: true }],
    ["gpt-7.1-astra", { window_guessed: true }],
  ])("of %s is about a million tokens", async (OPENAI_MODEL, more) => {
    const { profile } = await executor({ ...(await scriptedModel([])).env, OPENAI_MODEL });
    expect(profile.model).toMatchObject(more);
    expect(profile.model.window).toBeGreaterThan(900_000);
  });

  it("is not shrunk by a request of too many bytes", async () => {
    const long = (number) => calls(["python_calculator", { expression: `${number} ** 20000` }]);
    const script = [long(7), long(8), httpError(413, "Too large"), long(9), long(11), long(12), long(13), done];
    const { events } = await run(script, { GAIA_CONTEXT_WINDOW: "1000000" });
    expect(events.filter(({ text }) => text?.startsWith("Moved"))).toHaveLength(1);
  });
});

it.each([
  { message: "You exceeded your current quota.", details: [{ violations: [{ quotaId: "RequestsPerDayPerProject" }] }] },
  { message: "You exceeded your current quota.", code: "insufficient_quota" },
])("a spent quota is not waited on: %j", async (error) => {
  await expect(run([httpError(429, { error }, { "retry-after": "30" })])).rejects.toMatchObject({ kind: "credit" });
});

describe("a streamed reply", () => {
  const chunk = (delta, finish_reason) => ({ choices: [{ index: 0, delta, finish_reason }] });
  const call = (fields) => chunk({ tool_calls: [{ index: 0, ...fields }] });

  it("is put together with every field, and with its usage", async () => {
    const events = [
      chunk({ role: "assistant", reasoning_content: "Let me " }),
      chunk({ reasoning_content: "add." }),
      call({ id: "a", function: { name: "python_calculator", arguments: '{"expres' }, extra_content: { mark: "x" } }),
      call({ function: { arguments: 'sion": "1 + 1"}' } }),
      chunk({}, "tool_calls"),
      { choices: [], usage: { prompt_tokens: 7, completion_tokens: 3 } },
      "[DONE]",
    ];
    const { bodies, usage } = await run([stream(events), done]);
    expect([bodies[0].stream, usage.prompt_tokens]).toEqual([true, 107]);
    expect(bodies[1].messages.slice(2)).toMatchObject([
      { reasoning_content: "Let me add.", tool_calls: [{ id: "a", extra_content: { mark: "x" } }] },
      { content: "2" },
    ]);
  });

  it("that ends early, or with an error, is asked for again and never scored", async () => {
    const half = chunk({ content: "<answer>1</answer>" });
    const { reply } = await run([
      stream([half]),
      stream([half, { error: { type: "overloaded_error" } }]),
      completion(done),
    ]);
    expect(reply).toBe("2");
  });
});
