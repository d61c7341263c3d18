import { describe, expect, it } from "vitest";
import { stopsRun } from "../../../src/core/contract/failure.js";
import { executor } from "../../support/agents.js";
import { serve } from "../../support/http.js";
import { calls, httpError, scriptedModel } from "../../support/model.js";
import { claudeStandIn } from "./claude.js";
import { harbourOnly, harbourTools } from "./harbour.js";

const done = "<answer>417</answer>";
const refuses = (message, param = undefined) => httpError(400, { error: { message, param } });

async function run(script, env, routes = {}) {
  const model = await scriptedModel(script, routes);
  const agent = await executor({ ...model.env, ...harbourOnly, ...env }, { tools: harbourTools });
  const posts = () => model.requests.filter(({ method }) => method === "POST");
  return { ...(await agent.ask()), bodies: model.bodies, posts, agent, model };
}

describe("Claude on its own API", () => {
  async function claude(next, env = {}, limits = {}) {
    const standIn = claudeStandIn(next);
    const listed = { id: "claude-opus-5", max_input_tokens: 200_000, max_tokens: 16_000 };
    const server = await serve((request, response) =>
      request.url === "/v1/messages" ? standIn.handle(request, response) : { data: [listed] },
    );
    const keys = { ANTHROPIC_API_KEY: "sk-ant-12345", OPENAI_API_KEY: "sk-openai-12345" };
    const settings = { ...keys, ANTHROPIC_BASE_URL: server.url, OPENAI_MODEL: listed.id, ...harbourOnly, ...env };
    const agent = await executor(settings, { tools: harbourTools });
    return { ...standIn, ...(await agent.ask("A question?", { limits })), server, profile: agent.profile };
  }
  const logs = (count) => (_, step) => (step < count ? [["harbour_log", { day: step }]] : done);

  it("reads 90% of a 20-step task from the cache", async () => {
    const { reply, endedBy, totals, usage, refused } = await claude(logs(20));
    expect([reply, endedBy, refused]).toEqual(["417", "answer", []]);
    expect(totals.read / totals.prompt).toBeGreaterThanOrEqual(0.9);
    const written = totals.prompt - totals.read;
    expect(usage).toMatchObject({
      prompt_tokens: totals.prompt,
      cached_tokens: totals.read,
      cache_write_tokens: written,
    });
    expect(usage.cost).toBeCloseTo((totals.read * 0.5 + written * 6.25 + 200 * 25) / 1e6, 9);
  });

  it("is told to stop in a text of the user's, with calls forbidden, and writes no cache for it", async () => {
    const { reply, endedBy, bodies, refused } = await claude(logs(3), {}, { maxSteps: 3 });
    expect([reply, endedBy, refused]).toEqual(["417", "steps", []]);
    expect(bodies.map(({ tool_choice }) => tool_choice?.type)).toEqual([undefined, undefined, "none"]);
    const [result, remark] = bodies[2].messages.at(-1).content;
    expect(JSON.stringify(result)).not.toContain("out of steps");
    expect(remark).toEqual({ type: "text", text: expect.stringContaining("out of steps") });
  });

  it("still finds its cache after a step of many calls", async () => {
    const many = Array.from({ length: 16 }, (_, at) => ["tide_height", { port: `${at}` }]);
    const { events } = await claude((_, step) => [[["harbour_log", { day: 1 }]], many, done][step - 1]);
    const [, second, third] = events.filter(({ type }) => type === "model").map(({ tokens }) => tokens);
    expect(third.cached).toBe(second.prompt);
  });

  it("gets its signed thinking back until history changes, and never a stale one", async () => {
    const next = (body, step) =>
      /write down/.test(JSON.stringify(body.messages.at(-1))) ? "Notes." : logs(16)(body, step);
    const { reply, bodies, refused } = await claude(next, { GAIA_CONTEXT_WINDOW: "24000" });
    const thoughts = bodies.map((body) => JSON.stringify(body).split('"signature"').length - 1);
    expect([reply, refused, thoughts.slice(0, 3)]).toEqual(["417", [], [0, 1, 2]]);
    const dropped = thoughts.indexOf(0, 1);
    expect(thoughts.slice(dropped, dropped + 2)).toEqual([0, 1]);
  });

  it("gets only Anthropic's key, images inside results, and the fields of its format", async () => {
    const env = { GAIA_REASONING_EFFORT: "high", GAIA_SEED: "1" };
    const { server, bodies, profile } = await claude(
      (_, step) => (step > 1 ? done : [["tide_chart", { port: "a" }]]),
      env,
    );
    expect(server.requests.at(-1).headers).toMatchObject({
      "x-api-key": "sk-ant-12345",
      "anthropic-version": "2023-06-01",
    });
    expect(JSON.stringify(server.requests.map(({ headers }) => headers))).not.toContain("sk-openai");
    expect(bodies[1]).toMatchObject({
      max_tokens: 16_000,
      thinking: { type: "adaptive" },
      output_config: { effort: "high" },
    });
    expect(bodies[1].messages.at(-1).content[0].content[1]).toMatchObject({ source: { media_type: "image/png" } });
    expect(profile.model).toMatchObject({ api: "anthropic", window: 200_000, vision: true });
    expect(profile.model.sampling).toEqual({ max_tokens: 16_000, reasoning_effort: "high" });
  });

  it("thinks by a budget where it is too old for an effort, and writes no more than it may", async () => {
    const answer = (_, response) => httpError(200, { content: [{ type: "text", text: done }] })(_, response);
    const script = [
      refuses("adaptive thinking is not supported on this model"),
      refuses("max_tokens: 8192 > 4096, which is the maximum allowed number of output tokens"),
      answer,
    ];
    const { bodies } = await run(script, { GAIA_API: "anthropic", GAIA_REASONING_EFFORT: "low" });
    expect(bodies[2]).toMatchObject({ max_tokens: 4096, thinking: { type: "enabled", budget_tokens: 2048 } });
    expect(bodies[2].output_config).toBeUndefined();
  });

  it("stops the run when there is no credit, which it says with a 400", async () => {
    const script = [refuses("Your credit balance is too low to access the Anthropic API.")];
    await expect(run(script, { GAIA_API: "anthropic" })).rejects.toThrow(/no credit/);
  });
});

describe("Claude through a gateway", () => {
  const env = { OPENAI_MODEL: "anthropic/claude-opus-5" };

  it("asks to be cached, until that is refused", async () => {
    expect((await run([done], env)).bodies[0].cache_control).toEqual({ type: "ephemeral" });
    const { bodies } = await run([refuses("Unknown field: cache_control"), done], env);
    expect(JSON.stringify(bodies[1])).not.toContain("cache_control");
  });

  it("is recognised behind LiteLLM's alias, with its window and prices", async () => {
    const model_info = { max_input_tokens: 150_000, input_cost_per_token: 1e-6, output_cost_per_token: 2e-6 };
    const routes = {
      "/model/info": { data: [{ model_name: "scripted", litellm_params: { model: "bedrock/claude-x" }, model_info }] },
    };
    const { bodies, agent, usage } = await run([calls(["list_ports", {}]), done], {}, routes);
    expect(bodies[1].messages.map((message) => "cache_control" in message)).toEqual([true, true, false, true]);
    expect([agent.profile.model.window, usage.cost]).toEqual([150_000, expect.closeTo(0.00024, 9)]);
  });

  it("is asked again without thinking whose signature it refuses", async () => {
    const thought = { ...calls(["list_ports", {}]), reasoning_details: [{ signature: "old" }] };
    const { bodies, reply } = await run([thought, refuses("Invalid `signature` in `thinking` block"), done], env);
    expect([reply, ...bodies.map((body) => JSON.stringify(body).includes("signature"))]).toEqual([
      "417",
      false,
      true,
      false,
    ]);
  });
});

describe("Responses", () => {
  const env = { GAIA_API: "responses" };
  const says = (text, fields = {}) => ({
    output: [{ type: "message", content: [{ type: "output_text", text }] }],
    ...fields,
  });

  it("stores nothing, asks for its reasoning back, and counts it", async () => {
    const usage = {
      input_tokens: 1000,
      input_tokens_details: { cached_tokens: 500, cache_write_tokens: 400 },
      output_tokens: 100,
      output_tokens_details: { reasoning_tokens: 90 },
    };
    const attempt = await run([says(done, { usage, error: null })], {
      ...env,
      OPENAI_MODEL: "gpt-6-astra",
      GAIA_TOP_K: "5",
    });
    expect(attempt.bodies[0]).toMatchObject({ store: false, include: ["reasoning.encrypted_content"] });
    expect(attempt.usage).toMatchObject({ completion_tokens: 100, reasoning_tokens: 90, cache_write_tokens: 400 });
    expect(attempt.usage.cost).toBeCloseTo((100 * 10 + 500 * 1 + 400 * 12.5 + 100 * 50) / 1e6, 9);
    expect(attempt.agent.profile.model.sampling).toEqual({});
  });

  it("gets a call that was left as text back as a call, and its image after the result", async () => {
    const { bodies } = await run([says('tide_chart(port="Ferrow")'), says(done)], env);
    const [call, result, image] = bodies[1].input.slice(2);
    expect([call.type, result.call_id, image.content[1].type]).toEqual(["function_call", call.call_id, "input_image"]);
  });

  it("drops what a model refuses, but keeps its reasoning", async () => {
    const script = [
      refuses("Unsupported parameter: 'temperature' is not supported with reasoning.effort", "temperature"),
      says(done),
    ];
    const { bodies } = await run(script, { ...env, GAIA_TEMPERATURE: "0", GAIA_REASONING_EFFORT: "high" });
    expect([bodies[1].temperature, bodies[1].reasoning]).toEqual([undefined, { effort: "high" }]);
  });
});

describe("adapting to refusals", () => {
  it("ends when an endpoint refuses whatever it is sent", async () => {
    const all = "temperature seed tool_choice reasoning_effort include with tools: use /v1/responses";
    const model = await scriptedModel(refuses(all));
    const agent = await executor({ ...model.env, GAIA_TEMPERATURE: "0", GAIA_REASONING_EFFORT: "high" });
    await expect(agent.ask()).rejects.toThrow(/refused the request/);
    expect(model.bodies.length).toBeLessThanOrEqual(12);
  });

  it("goes on without images that the endpoint cannot take, and says so", async () => {
    const blind = httpError(404, { error: { message: "No endpoints found that support image input" } });
    const { reply, bodies, events } = await run([calls(["tide_chart", { port: "a" }]), blind, done], {});
    expect([reply, bodies[2].messages.at(-1).content]).toEqual(["417", expect.stringContaining("could not be shown")]);
    expect(events.find(({ kind }) => kind === "adapted").text).toContain("GAIA_MODEL_VISION=off");
  });
});

describe("what the user adds", () => {
  it.each(["chat", "responses", "anthropic"])("reaches an endpoint that speaks %s", async (api) => {
    const env = {
      GAIA_API: api,
      GAIA_EXTRA_BODY: '{"provider": {"order": ["a"]}, "tools": null}',
      GAIA_EXTRA_HEADERS: '{"X-Team": "blue"}',
    };
    const anyFormat = httpError(200, {
      choices: [{ message: { content: "1" } }],
      output: [{ type: "message", content: [{ text: "1" }] }],
      content: [{ type: "text", text: "1" }],
    });
    const { bodies, model } = await run([anyFormat], env);
    expect([bodies[0].provider, bodies[0].tools]).toEqual([{ order: ["a"] }, undefined]);
    expect(new Set(model.requests.map(({ headers }) => headers["x-team"]))).toEqual(new Set(["blue"]));
  });

  it("can be an Azure deployment's whole URL, which still finds Responses", async () => {
    const answer = { output: [{ type: "message", content: [{ text: done }] }] };
    const model = await scriptedModel([refuses("Please use /v1/responses instead."), answer]);
    const url = `${model.url}/openai/deployments/luna/chat/completions?api-version=2025-04-01-preview`;
    await (await executor({ OPENAI_BASE_URL: url, OPENAI_API_KEY: "azure-key" })).ask();
    expect(model.requests.slice(-2).map(({ url, headers, json }) => [url, headers["api-key"], json.model])).toEqual([
      ["/openai/deployments/luna/chat/completions?api-version=2025-04-01-preview", "azure-key", "luna"],
      ["/openai/v1/responses", "azure-key", "luna"],
    ]);
  });
});

describe("a model from --config", () => {
  const agentWith = (model, env = {}) => executor({ ...harbourOnly, ...env }, { tools: harbourTools, model });

  it("needs no endpoint, calls tools, and is priced by --prices", async () => {
    const reply = ({ messages }) =>
      messages.at(-1).role === "tool"
        ? `<answer>${messages.at(-1).text}</answer>`
        : { calls: [{ name: "tide_height", arguments: { port: "Ferrow" } }], tokens: { prompt: 1000, completion: 0 } };
    const agent = await agentWith({ info: { name: "mine" }, reply }, { GAIA_PRICES: "1,1" });
    expect(await agent.ask()).toMatchObject({ reply: "417", usage: { steps: 2, cost: 0.001 } });
    expect(agent.profile.model).toMatchObject({ name: "mine", server: "config" });
  });

  it("stops the run when its reply has another shape", async () => {
    await expect((await agentWith({ reply: () => 417 })).ask()).rejects.toSatisfy(stopsRun);
  });
});
