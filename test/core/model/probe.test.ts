import { describe, expect, it } from "vitest";
import { modelSettings } from "../../../src/core/settings/model.js";
import { executor } from "../../support/agents.js";
import { serve } from "../../support/http.js";
import { calls, completion, PIXEL, scriptedModel } from "../../support/model.js";
import { purpleOf } from "../../support/settings.js";

const done = "<answer>2</answer>";
const listing = (fields) => ({ "/v1/models": { data: [{ id: "gpt-4o-mini", ...fields }] } });

async function run(routes, env = {}, reply = done) {
  const model = await scriptedModel([reply], routes);
  const agent = await executor({ ...model.env, OPENAI_MODEL: "gpt-4o-mini", ...env });
  return { ...agent.profile.model, usage: (await agent.ask()).usage };
}

describe("a model's window and price", () => {
  it("come from the catalogue, unless the endpoint has them, unless the user has", async () => {
    const routes = listing({ context_length: 50_000, pricing: { prompt: "0.000001", completion: "0.00001" } });
    const found = [
      await run({}),
      await run(routes),
      await run(routes, { GAIA_CONTEXT_WINDOW: "9000", GAIA_PRICES: "3,0" }),
    ];
    expect(found.map(({ window, window_guessed }) => [window, window_guessed])).toEqual([
      [128_000, undefined],
      [50_000, undefined],
      [9000, undefined],
    ]);
    expect(found.map(({ usage }) => usage.cost)).toEqual([
      expect.closeTo(2.1e-5, 9),
      expect.closeTo(2e-4, 9),
      expect.closeTo(3e-4, 9),
    ]);
    expect(found[0].usage.cost).toBeGreaterThan(0);
  });

  it("are a guess and nothing for a model that nobody knows", async () => {
    expect(await run({}, { OPENAI_MODEL: "mine" })).toMatchObject({ window_guessed: true, usage: { cost: null } });
  });

  it.each([
    ["llama-server", { "/props": { default_generation_settings: { n_ctx: 20_000 } } }],
    ["vllm", listing({ max_model_len: 20_000 })],
    ["ollama", { "/api/ps": { models: [{ name: "gpt-4o-mini:latest", context_length: 20_000 }] } }],
    [
      "lm-studio",
      { "/api/v0/models": { data: [{ id: "gpt-4o-mini", state: "loaded", loaded_context_length: 20_000 }] } },
    ],
  ])("are the loaded window and no price on %s, however well the name is known", async (server, routes) => {
    expect(await run(routes)).toMatchObject({ server, window: 20_000, usage: { cost: null } });
    expect((await run(routes, { GAIA_PRICES: "1,0" })).usage.cost).toBeCloseTo(1e-4, 9);
  });

  it("count the thinking that Gemini reports only in its total", async () => {
    const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 1110 };
    const found = await run({}, { OPENAI_MODEL: "gemini-2.5-pro" }, completion(done, { usage }));
    expect(found.usage).toMatchObject({
      completion_tokens: 1010,
      reasoning_tokens: 1000,
      cost: expect.closeTo(0.010225, 9),
    });
  });
});

it("a router of llama-server is asked for the chosen model's properties, since its own are dummies", async () => {
  const routes = {
    "/props": { role: "router", model_path: "none", default_generation_settings: { n_ctx: 0 } },
    "/props?model=gpt-4o-mini": { default_generation_settings: { n_ctx: 20_000 }, total_slots: 3 },
  };
  expect(await run(routes)).toMatchObject({ server: "llama-server", window: 20_000, slots: 3 });
});

it.each([
  [["completion", "vision"], true],
  [["completion"], false],
])("Ollama's capabilities %j say whether its model sees", async (capabilities, vision) => {
  const server = await serve(({ url, json }, response) => {
    if (url === "/api/show" && json.model === "gemma") return { capabilities };
    return url === "/api/ps" ? { models: [] } : response.writeHead(404).end();
  });
  const { profile } = await executor({ OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_MODEL: "gemma" });
  expect(profile.model.vision).toBe(vision);
});

it.each([
  ["https://a.services.ai.azure.com", "https://a.services.ai.azure.com/openai/v1", "responses"],
  ["https://a.services.ai.azure.com/anthropic", "https://a.services.ai.azure.com/anthropic/v1", "anthropic"],
  [
    "https://a.services.ai.azure.com/models?api-version=2024-05-01-preview",
    "https://a.services.ai.azure.com/models",
    "chat",
  ],
])("Azure's %s is known", (given, baseUrl, api) => {
  const settings = modelSettings(purpleOf({ OPENAI_BASE_URL: given, OPENAI_API_KEY: "azure-key" }));
  expect(settings).toMatchObject({ baseUrl, api, headers: { "api-key": "azure-key" } });
});

it("Ollama is asked for its window again once a request has loaded the model", async () => {
  const long = { files: [{ name: "a.txt", mediaType: "text/plain", bytes: Buffer.from("word\n".repeat(9000)) }] };
  const routes = {
    "/api/ps": () => ({ models: model.bodies.slice(0, 1).map(() => ({ name: "scripted", context_length: 32_768 })) }),
  };
  const model = await scriptedModel([calls(["read_file", { path: "a.txt" }]), done], routes);
  const agent = await executor(model.env);
  await agent.ask("A question?", long);
  expect(agent.profile.model).toMatchObject({ window: 4096, window_guessed: true });
  expect(model.bodies[1].messages.at(-1).content.length).toBeGreaterThan(8000);
});

it.each([{ shutdown_date: "2027-01-14" }, { retires_at: "2027-01-14T00:00:00Z" }, { shutdown_date: 1_799_884_800 }])(
  "a shutdown date is read from %j",
  async (fields) => {
    expect((await run(listing(fields))).shutdown_date).toBe("2027-01-14");
  },
);

it("vision and transcription are counted, each at its own price, and named in the profile", async () => {
  const senses = await serve(({ url, body }, response) => {
    if (url.endsWith("/chat/completions")) return completion("A red dot.");
    if (!url.endsWith("/transcriptions")) return response.writeHead(404).end();
    if (body.includes("verbose_json")) return response.writeHead(400).end("response_format is not compatible");
    return { text: "Hello.", usage: { type: "duration", seconds: 3600 } };
  });
  const wav = Buffer.concat([Buffer.from("RIFF\0\0\0\0WAVEfmt "), Buffer.alloc(2000)]);
  const files = [
    { name: "a.png", mediaType: "image/png", bytes: PIXEL },
    { name: "a.wav", mediaType: "audio/wav", bytes: wav },
  ];
  const model = await scriptedModel([calls(["read_file", { path: "a.png" }], ["read_file", { path: "a.wav" }]), done]);
  const sides = {
    GAIA_VISION_BASE_URL: senses.url,
    GAIA_VISION_MODEL: "gpt-6-astra",
    GAIA_TRANSCRIPTION_BASE_URL: senses.url,
  };
  const agent = await executor({ ...model.env, ...sides, GAIA_PRICES: "1,0" });
  const { usage } = await agent.ask("A question?", { files });
  expect(usage).toMatchObject({ steps: 2, prompt_tokens: 300, cost: expect.closeTo(0.0002 + 0.0015 + 0.27, 9) });
  expect(agent.profile.facts).toMatchObject({ vision_model: "gpt-6-astra", transcription_model: "gpt-transcribe" });
});
