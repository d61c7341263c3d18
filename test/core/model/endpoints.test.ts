import { describe, expect, it } from "vitest";
import { stopsRun } from "../../../src/core/contract/failure.js";
import { modelSettings } from "../../../src/core/settings/model.js";
import { executor } from "../../support/agents.js";
import { deadUrl } from "../../support/http.js";
import { calls, completion, httpError, scriptedModel } from "../../support/model.js";
import { purpleOf } from "../../support/settings.js";

const sum = (expression = "1+1") => calls(["python_calculator", { expression }]);
const done = "<answer>2</answer>";
const llama = (fields = {}) => ({
  "/props": { default_generation_settings: { n_ctx: 8192 }, total_slots: 3, build_info: "b1", ...fields },
});

async function run(script, { routes = {}, env = {}, question = {} } = {}) {
  const model = await scriptedModel(script, routes);
  const agent = await executor({ ...model.env, ...env });
  return { ...(await agent.ask("A question?", question)), bodies: model.bodies, model, profile: agent.profile };
}

describe("any endpoint", () => {
  it("gets only the fields that the user set", async () => {
    expect(Object.keys((await run([done])).bodies[0]).sort()).toEqual([
      "messages",
      "model",
      "stream",
      "stream_options",
      "tools",
    ]);
    const { bodies, profile } = await run([done], { env: { GAIA_TEMPERATURE: "0", GAIA_SEED: "7" } });
    expect(bodies[0]).toMatchObject({ temperature: 0, seed: 7 });
    expect(profile.model.sampling).toEqual({ temperature: 0, seed: 7 });
  });

  it("gets each assistant message back as it came, with fields that we do not know", async () => {
    const message = { ...sum(), reasoning_content: "r", reasoning_details: [{ id: "x" }], refusal: null };
    message.tool_calls[0].extra_content = { google: { thought_signature: "sig" } };
    const { bodies } = await run([message, done]);
    expect(bodies[1].messages[2]).toEqual({ role: "assistant", ...message });
  });

  it.each([
    ["a 500", httpError(500, { error: { message: "oops" } })],
    ["a gateway's page", httpError(502, "<html>Bad gateway</html>", { "content-type": "text/html" })],
    ["garbage", httpError(200, "{not json")],
    ["a completion without choices", () => ({ choices: [] })],
    ["a reset", (_, response) => response.socket.destroy()],
    ["OpenRouter's error inside a 200", () => ({ error: { code: 502, message: "provider down" } })],
    [
      "OpenRouter's error inside a choice",
      () => ({ choices: [{ message: {}, error: { code: 429, message: "slow" } }] }),
    ],
    ["Gemini's array", httpError(503, [{ error: { code: 503, message: "overloaded" } }])],
  ])("is asked the same again after %s", async (_, fault) => {
    const { reply, bodies, endedBy } = await run([fault, done]);
    expect([reply, endedBy]).toEqual(["2", "answer"]);
    expect(bodies[1]).toEqual(bodies[0]);
  });

  it("is left alone for as long as Retry-After asks", async () => {
    const limited = httpError(429, { error: { message: "slow down" } }, { "retry-after": "600" });
    const { endedBy } = await run([limited, done], { question: { limits: { timeout: 6 } } });
    expect(endedBy).toBe("deadline");
  });

  it.each([
    [401, { error: { message: "Incorrect API key provided: sk-secret-12345" } }, /refused the API key.*OPENAI_API_KEY/],
    [400, [{ error: { message: "API key not valid" } }], /refused the API key/],
    [429, { error: { code: "insufficient_quota", message: "quota" } }, /no credit/],
    [402, { error: { message: "pay" } }, /no credit/],
    [404, { error: { code: "model_not_found", message: "no such model" } }, /cannot serve "scripted"/],
    [
      400,
      { object: "error", message: '"auto" tool choice requires --enable-auto-tool-choice' },
      /enable-auto-tool-choice/,
    ],
  ])("is not asked again after a final %i, which is explained without the key", async (status, body, message) => {
    const error = await run([httpError(status, body)], { env: { OPENAI_API_KEY: "sk-secret-12345" } }).catch((e) => e);
    expect(error).toSatisfy(stopsRun);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain("sk-secret");
  });

  it("is named when nothing listens there", async () => {
    const url = await deadUrl();
    await expect(executor({ OPENAI_BASE_URL: url })).rejects.toThrow(`Cannot reach the model's endpoint at ${url}/v1`);
  });

  it("gives its own cost, unless the user gives prices", async () => {
    const usage = { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 400 } };
    const env = { GAIA_PRICES: "2,10,1" };
    expect((await run([completion(done, { usage })], { env })).usage.cost).toBeCloseTo(0.0026, 9);
    const billed = completion(done, { usage: { ...usage, cost: 0.5 } });
    expect((await run([billed])).usage.cost).toBe(0.5);
    expect((await run([billed], { env })).usage.cost).toBeCloseTo(0.0026, 9);
    expect((await run([completion(done, { usage: null })])).usage).toMatchObject({ cost: null, prompt_tokens: null });
  });
});

describe("llama-server", () => {
  it("tells its window, slots and vision, and gets our sampling", async () => {
    const timed = completion(done, { timings: { cache_n: 90, prompt_n: 10 } });
    const { bodies, profile, usage } = await run([timed], { routes: llama({ modalities: { vision: true } }) });
    expect(profile.model).toMatchObject({ server: "llama-server", build: "b1", window: 8192, slots: 3, vision: true });
    expect(bodies[0]).toMatchObject({ temperature: 0.2, top_p: 0.95, top_k: 40 });
    expect(usage).toMatchObject({ prompt_tokens: 100, cached_tokens: 90 });
  });

  it("is waited for while it loads", async () => {
    const loading = { error: { code: 503, message: "Loading model", type: "unavailable_error" } };
    let asked = 0;
    const routes = {
      "/props": (_, response) => (++asked < 3 ? httpError(503, loading)(_, response) : llama()["/props"]),
    };
    const { reply, profile } = await run([httpError(503, loading), done], { routes });
    expect([reply, profile.model.window]).toEqual(["2", 8192]);
  });

  it("is asked again when its slots together filled the pool", async () => {
    const crowded = httpError(500, { error: { code: 500, message: "Context size has been exceeded." } });
    expect(await run([crowded, done], { routes: llama() })).toMatchObject({ reply: "2", endedBy: "answer" });
  });

  it.each([
    ["a think block", "<think>Maybe <answer>3</answer>?</think>2"],
    ["a block that the template opened", "Maybe <answer>3</answer>?</think>\n2"],
    ["reasoning_content", { reasoning_content: "Maybe <answer>3</answer>?", content: "2" }],
    ["vLLM's reasoning", { reasoning: "Maybe <answer>3</answer>?", content: "2" }],
  ])("keeps thinking in %s out of the answer", async (_, step) => {
    const { reply, events } = await run([step]);
    expect(reply).toBe("2");
    expect(events.at(-1).thinking).toContain("Maybe");
  });

  const json = '{"name": "python_calculator", "arguments": {"expression": "6*7"}}';
  const xml = "<function=python_calculator>\n<parameter=expression>\n6*7\n</parameter>\n</function>";
  it.each([
    ["content", `Let me see. <tool_call>${json}</tool_call>`],
    ["thinking", { content: "", reasoning_content: `Hm. <tool_call>\n${json}\n</tool_call>` }],
    ["Qwen's XML", `<tool_call>\n${xml}\n</tool_call>`],
    ["a bare JSON reply", `\`\`\`json\n${json}\n\`\`\``],
  ])("has a call run that was stranded in %s", async (_, step) => {
    const [, , call, result] = (await run([step, done])).bodies[1].messages;
    expect(result).toEqual({ role: "tool", tool_call_id: call.tool_calls[0].id, content: "42" });
  });

  it("is asked without thinking after a reply that was thinking only", async () => {
    const { reply, bodies } = await run([{ content: "", reasoning_content: "Hm" }, done], { routes: llama() });
    expect(reply).toBe("2");
    expect(bodies[1].chat_template_kwargs).toEqual({ enable_thinking: false });
  });

  it("never sees invalid JSON in an earlier call", async () => {
    const broken = calls(["python_calculator", '{"expression": "1+'], ["python_calculator", "{expression: '2+3',}"]);
    const [, , call, cut, repaired] = (await run([broken, done])).bodies[1].messages;
    expect(call.tool_calls.map((each) => JSON.parse(each.function.arguments))).toEqual([{}, { expression: "2+3" }]);
    expect([cut.content, repaired.content]).toEqual([expect.stringContaining("not valid JSON"), "5"]);
  });

  it("gets flat schemas, one leading system message and no named tool_choice", async () => {
    const { bodies } = await run([sum(), done], {
      env: { GAIA_TOOLS: undefined },
      question: { limits: { maxSteps: 2 } },
    });
    expect(JSON.stringify(bodies[0].tools)).not.toMatch(/"(pattern|maxLength|\$schema|\$ref)"/);
    expect(bodies[1].messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool"]);
    expect(bodies[1]).toMatchObject({ tool_choice: "none", tools: bodies[0].tools });
  });

  it("binds replies to a schema when its template has no tools", async () => {
    const call = '{"tool": "python_calculator", "input": {"expression": "6*7"}}';
    const routes = llama({ chat_template_caps: { supports_tools: false } });
    const { reply, bodies, profile } = await run([call, '{"tool":"answer","input":"42"}'], {
      routes,
      question: { limits: { maxSteps: 2 } },
    });
    expect([reply, profile.model.tool_calls, bodies[0].tools]).toEqual(["42", "schema", undefined]);
    const forms = bodies.map((body) => JSON.stringify(body.response_format.json_schema.schema));
    expect(forms.map((form) => form.includes("python_calculator"))).toEqual([true, false]);
    const [before, after] = bodies.map((body) => body.messages);
    expect(after.slice(0, before.length + 1)).toEqual([...before, { role: "assistant", content: call }]);
    expect(after.at(-1).content).toMatch(/^<tool_response>\n42\n/);
  });
});

it("with schema calls, the question is repeated after an error", async () => {
  const script = ['{"tool":"python_calculator","input":{"expression":"two"}}', '{"answer":"2"}'];
  const { bodies } = await run(script, { env: { GAIA_TOOL_CALLS: "schema" } });
  expect(bodies[1].messages.at(-1).content).toMatch(/^<tool_response>\nError: [\s\S]*<\/tool_response>\nA question\?$/);
});

describe("an overflow", () => {
  const big = { files: [{ name: "a.txt", mediaType: "text/plain", bytes: Buffer.from("word\n".repeat(9000)) }] };
  const page = (number) => calls(["read_file", { path: "a.txt", page: number }]);
  it.each([
    ["llama-server", httpError(400, { error: { type: "exceed_context_size_error", message: "x", n_ctx: 8192 } })],
    ["an older llama-server", httpError(500, { error: { type: "exceed_context_size_error", message: "y" } })],
    ["OpenAI", httpError(400, { error: { code: "context_length_exceeded", message: "too long" } })],
    ["vLLM", httpError(400, { object: "error", message: "This model's maximum context length is 8192 tokens." })],
    ["Ollama", httpError(500, { error: "no user query found in messages" })],
  ])("from %s blanks old results, and the work goes on", async (_, overflow) => {
    const { endedBy, bodies } = await run([page(1), page(2), overflow, done], { question: big });
    expect(endedBy).toBe("answer");
    expect(bodies[3].messages[3].content).toMatch(/^\[Removed/);
    expect(bodies[3].messages[5]).toEqual(bodies[2].messages[5]);
  });

  it("that Ollama hides is noticed from its count of tokens", async () => {
    const routes = { "/api/ps": { models: [{ name: "scripted:latest", context_length: 32_768 }] } };
    const truncated = completion("<answer>wrong</answer>", { usage: { prompt_tokens: 2048 } });
    const { reply, profile } = await run([page(1), page(2), truncated, done], { routes, question: big });
    expect([reply, profile.model.server]).toEqual(["2", "ollama"]);
  });
});

describe("hosted models", () => {
  const refuses = (param, message) => httpError(400, { error: { code: "unsupported_parameter", param, message } });

  it("are sent what they take, and it is learned once", async () => {
    const script = [
      refuses("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
      refuses("temperature", "Unsupported value: 'temperature' does not support 0.2"),
      sum(),
      done,
    ];
    const { bodies } = await run(script, { env: { GAIA_MAX_TOKENS: "50", GAIA_TEMPERATURE: "0.2" } });
    expect(Object.keys(bodies[3]).sort()).toEqual([
      "max_completion_tokens",
      "messages",
      "model",
      "stream",
      "stream_options",
      "tools",
    ]);
  });

  const noReasoning = refuses(
    "reasoning_effort",
    "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.",
  );

  it("that refuse tools while reasoning are never asked not to reason", async () => {
    const answer = { output: [{ type: "message", content: [{ type: "output_text", text: done }] }] };
    const { bodies, events } = await run([noReasoning, answer]);
    expect(JSON.stringify(bodies)).not.toContain("effort");
    expect(events.find(({ kind }) => kind === "adapted").sent).toEqual({ model: "scripted", api: "responses" });
    await expect(run([noReasoning], { env: { GAIA_API: "chat" } })).rejects.toThrow("Use --api responses");
  });

  it("reason with tools through /v1/responses when an effort is set", async () => {
    const thought = { type: "reasoning", encrypted_content: "opaque", summary: [] };
    const call = { type: "function_call", call_id: "c1", name: "python_calculator", arguments: '{"expression":"1+1"}' };
    const answer = { type: "message", content: [{ type: "output_text", text: done }] };
    const script = [noReasoning, { output: [thought, call] }, { output: [answer], usage: { input_tokens: 7 } }];
    const { reply, bodies, model, usage } = await run(script, { env: { GAIA_REASONING_EFFORT: "high" } });
    expect([reply, usage.prompt_tokens, model.requests.at(-1).url]).toEqual(["2", 7, "/v1/responses"]);
    expect(bodies[2].input.slice(2)).toEqual([
      thought,
      call,
      { type: "function_call_output", call_id: "c1", output: "2" },
    ]);
  });

  it("that refuse tool_choice get their last call without it", async () => {
    const refusal = httpError(400, { error: { message: "Thinking mode does not support this tool_choice" } });
    const { reply, bodies } = await run([refusal, done], { question: { limits: { maxSteps: 1 } } });
    expect([reply, bodies[1].tool_choice]).toEqual(["2", undefined]);
  });

  it("on vLLM tell their name and window", async () => {
    const routes = { "/v1/models": { data: [{ id: "served", max_model_len: 20_000 }] } };
    const { profile } = await run([done], { routes, env: { OPENAI_MODEL: undefined } });
    expect(profile.model).toMatchObject({ name: "served", server: "vllm", window: 20_000 });
  });

  it("follow from the keys, and each key goes only to its own service", () => {
    const [openai, router] = [{ OPENAI_API_KEY: "a" }, { OPENROUTER_API_KEY: "b" }];
    expect(modelSettings(purpleOf(openai))).toMatchObject({
      baseUrl: "https://api.openai.com/v1",
      model: "gpt-6-luna",
      apiKey: "a",
    });
    expect(modelSettings(purpleOf({ ...openai, ...router, OPENAI_MODEL: "x/y" }))).toMatchObject({
      baseUrl: "https://openrouter.ai/api/v1",
      apiKey: "b",
    });
    expect(modelSettings(purpleOf({ ...router, OPENAI_BASE_URL: "http://127.0.0.1:1" })).apiKey).toBeUndefined();
  });
});
