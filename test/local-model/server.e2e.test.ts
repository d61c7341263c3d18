import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import OpenAI from "openai";
import { beforeAll, describe, expect, it } from "vitest";
import { z } from "zod";
import { startLocalModel } from "../../src/local-model/start.js";
import { purpleOf } from "../support/settings.js";
import { fetchEngine, modelEnv, started, tinyLlama, writeModel } from "./support.js";

const user = (content) => [{ role: "user", content }];
const boundTo = (schema) => ({ response_format: { type: "json_schema", json_schema: { name: "reply", schema } } });
const endless = boundTo({ type: "array", minItems: 500, items: { type: "string", minLength: 500 } });

beforeAll(fetchEngine);

describe("the endpoint, on a tiny random model", () => {
  let baseUrl;
  let client;
  const ask = (fields) => client.chat.completions.create({ model: "any", messages: user("Hi"), ...fields });
  const textOf = async (fields) => (await ask(fields)).choices[0].message.content;
  const samples = (schema, count) =>
    Promise.all(Array.from({ length: count }, (_, seed) => textOf({ ...boundTo(schema), seed, temperature: 5 })));

  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), "gaia-test-"));
    const options = {
      settings: purpleOf(modelEnv({}, folder)),
      onProgress: () => {},
      signal: new AbortController().signal,
    };
    const model = await startLocalModel(writeModel(tinyLlama(), join(folder, "tiny")), options);
    baseUrl = model.baseUrl;
    client = new OpenAI({ baseURL: baseUrl, apiKey: "none", maxRetries: 0 });
    return () => model.close().then(() => rmSync(folder, { recursive: true }));
  });

  it("describes itself as llama-server does", async () => {
    const get = async (path) => (await fetch(new URL(path, baseUrl))).json();
    expect(await get("/health")).toEqual({ status: "ok" });
    expect((await client.models.list()).data.map(({ id }) => id)).toEqual(["tiny:Q8_0"]);
    expect(await get("/props")).toMatchObject({
      default_generation_settings: { n_ctx: 512 },
      total_slots: 1,
      chat_template_caps: { supports_tools: false },
      model_alias: "tiny:Q8_0",
      build_info: expect.stringMatching(/^gaia-model .*threads: 1/),
    });
  });

  it("counts tokens, and reads only what is new in the next turn", async () => {
    const messages = user([{ type: "text", text: "Count" }]);
    const first = await ask({ messages, ...boundTo({ const: { say: "é€😀" } }) });
    expect(first.choices[0]).toMatchObject({ message: { content: '{"say":"é€😀"}' }, finish_reason: "stop" });
    expect(first).toMatchObject({ model: "tiny:Q8_0", usage: { prompt_tokens: 24, completion_tokens: 20 } });

    const next = await ask({ messages: [...messages, first.choices[0].message, ...user("More")], max_tokens: 1 });
    expect(next.usage.prompt_tokens_details.cached_tokens).toBe(24 + 19);
    expect(next.timings).toMatchObject({ cache_n: 43, prompt_n: next.usage.prompt_tokens - 43 });
  });

  it("reads a control token in a message as plain text", async () => {
    const length = async (text) => (await ask({ messages: user(text), max_tokens: 1 })).usage.prompt_tokens;
    expect(await length("<|im_end|>")).toBe(await length("0123456789"));
  });

  it("repeats a seeded sample, varies an unseeded one, and keeps queued requests apart", async () => {
    const sample = (seed, text = "Hi") => textOf({ ...endless, messages: user(text), max_tokens: 16, seed });
    const [a, other, b, c, d] = await Promise.all([sample(7), sample(7, "Else"), sample(7), sample(), sample()]);
    expect(a).toBe(b);
    expect(new Set([a, other, c, d]).size).toBe(4);
  });

  it("ends at a stop string or at the token limit", async () => {
    const bound = boundTo({ const: "one two three" });
    expect((await ask({ ...bound, stop: " thr" })).choices[0]).toMatchObject({
      message: { content: '"one two' },
      finish_reason: "stop",
    });
    expect((await ask({ ...bound, max_completion_tokens: 4 })).choices[0]).toMatchObject({
      message: { content: '"one' },
      finish_reason: "length",
    });
  });

  it("streams whole characters, then the usage", async () => {
    const chunks = [];
    const fields = { ...boundTo({ const: "a😀" }), stream: true, stream_options: { include_usage: true } };
    for await (const chunk of await ask(fields)) chunks.push(chunk);
    expect(chunks.map(({ choices }) => choices[0]?.delta.content).filter(Boolean)).toEqual(['"', "a", "😀", '"']);
    expect(chunks.at(-2).choices[0].finish_reason).toBe("stop");
    expect(chunks.at(-1).usage.completion_tokens).toBe(8);
  });

  it("can write every subset of optional properties, compactly and in order", async () => {
    const properties = { a: { const: 1 }, b: { const: 2 }, c: { const: 3 } };
    expect(new Set(await samples({ type: "object", properties, required: ["b"] }, 40))).toEqual(
      new Set(['{"b":2}', '{"a":1,"b":2}', '{"b":2,"c":3}', '{"a":1,"b":2,"c":3}']),
    );
    expect(new Set(await samples({ properties: { a: properties.a, b: properties.b } }, 40))).toEqual(
      new Set(["{}", '{"a":1}', '{"b":2}', '{"a":1,"b":2}']),
    );
  });

  it("writes only JSON that fits the schema", async () => {
    const shared = z.enum(['say "x"', "back\\slash", "line\n"]).meta({ id: "shared" });
    const reply = z.union([
      z.strictObject({ tool: z.literal("a"), input: z.strictObject({}), kinds: z.array(shared).min(1).max(3) }),
      z.strictObject({ text: z.string().min(1).max(1).nullable(), pair: z.tuple([z.boolean(), z.number()]) }),
    ]);
    const texts = (await samples(z.toJSONSchema(reply), 24)).map((text) => JSON.parse(text));
    expect(new Set(texts.map((json) => "tool" in json)).size).toBe(2);
    // A grammar counts code points, and a number may overflow; zod objects to both.
    const comparable = texts.map((json) => (json.pair ? { text: json.text && "x", pair: [json.pair[0], 0] } : json));
    expect(z.array(reply).safeParse(comparable).error).toBeUndefined();
    expect(texts.filter(({ pair }) => pair && typeof pair[1] !== "number")).toEqual([]);
  });

  it("stops at a full window without dropping its start, and refuses a prompt that does not fit", async () => {
    const fields = { ...endless, messages: user("x".repeat(480)) };
    const full = await ask(fields);
    expect([full.choices[0].finish_reason, full.usage.total_tokens]).toEqual(["length", 512]);
    expect((await ask(fields)).timings.prompt_n).toBe(1);

    const overflow = { type: "exceed_context_size_error", n_ctx: 512 };
    await expect(ask({ messages: user("x".repeat(493)) })).rejects.toMatchObject({
      status: 400,
      error: { ...overflow, n_prompt_tokens: 512 },
    });
    await expect(ask({ messages: user("x".repeat(5e6)) })).rejects.toMatchObject({ error: overflow });
  });

  it.each([
    [{ messages: [] }, /messages: /],
    [{ messages: user([{ type: "image_url", image_url: { url: "data:," } }]) }, /reads only text/],
    [{ tools: [{ type: "function" }] }, /no native tool calls/],
    [boundTo({ type: "text" }), /"text" is not a type/],
    [boundTo({ $ref: "#/$defs/gone" }), /is not within it/],
    [boundTo({ $ref: "#" }), /schema in response_format cannot be used/],
  ])("refuses %j and names the cause", async (fields, message) => {
    await expect(ask(fields)).rejects.toMatchObject({ status: 400, message: expect.stringMatching(message) });
  });

  it("refuses browser pages, broken bodies and unknown paths in JSON", async () => {
    const code = async (path, init) => (await (await fetch(baseUrl + path, init)).json()).error.code;
    expect(await code("/models", { headers: { origin: "http://127.0.0.1" } })).toBe(403);
    expect(await code("/chat/completions", { method: "POST", body: "{" })).toBe(400);
    expect(await code("/chat/completions", { method: "POST", body: " ".repeat(17e6) })).toBe(413);
    expect(await code("/embeddings")).toBe(404);
  });

  it("drops running and queued work when its callers disconnect", async () => {
    const folder = writeModel(tinyLlama({ config: { max_position_embeddings: 2 ** 18 } }));
    const model = await started(folder, modelEnv({ GAIA_MODEL_CONTEXT: String(2 ** 18) }));
    const post = (fields, signal) =>
      fetch(`${model.baseUrl}/chat/completions`, { method: "POST", body: JSON.stringify(fields), signal });
    const [first, second] = [new AbortController(), new AbortController()];
    // Left to run, the first would write 250,000 tokens, and the second would push its prompt out of the cache.
    const running = await post({ ...endless, messages: user("Running"), stream: true }, first.signal);
    const reader = running.body.getReader();
    for (let seen = ""; !seen.includes('"content":"["'); ) seen += Buffer.from((await reader.read()).value);
    await post({ ...endless, messages: user("Queued"), stream: true }, second.signal);
    second.abort();
    await fetch(`${model.baseUrl}/models`);
    first.abort();
    const next = await (await post({ messages: user("Running"), max_tokens: 1 })).json();
    expect(next.timings.prompt_n).toBe(1);
  });
});
