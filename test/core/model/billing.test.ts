import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { Ledger } from "../../../src/core/attempt/budget.js";
import { sleep } from "../../../src/core/process/waiting.js";
import { executor } from "../../support/agents.js";
import { serve } from "../../support/http.js";
import { calls, completion, httpError, scriptedModel } from "../../support/model.js";

const cases = JSON.parse(readFileSync(new URL("../../fixtures/costs/cases.json", import.meta.url), "utf8"));
const sse = (event) => `data: ${JSON.stringify(event)}\n\n`;
const done = "<answer>417</answer>";

it.each(cases)("$id is read and priced as it is billed", async ({ api, model, reply, cost }) => {
  const server = await serve(({ url }, response) =>
    url.startsWith("/v1/") && !url.includes("models") ? reply : response.writeHead(404).end(),
  );
  const attempt = await (
    await executor({ OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_MODEL: model, GAIA_API: api })
  ).ask();
  expect(attempt.reply).toBe("417");
  if (cost !== undefined) expect(attempt.usage.cost).toBeCloseTo(cost, 9);
});

describe("the flex tier", () => {
  const flex = { GAIA_SERVICE_TIER: "flex", OPENAI_MODEL: "gpt-5" };
  const ask = async (env) =>
    (await executor(env)).ask("Q?", { limits: { timeout: 1.5 }, terms: { timeout: 1.5, maxWait: 60 } });

  it("waits off the clock for a whole reply, sends it once, and pays half", async () => {
    const model = await scriptedModel([() => sleep(2000).then(() => completion(done, { service_tier: "flex" }))]);
    const { endedBy, usage } = await ask({ ...model.env, ...flex });
    expect([endedBy, model.bodies[0].service_tier]).toEqual(["answer", "flex"]);
    expect(usage.cost).toBeCloseTo((100 * 0.625 + 10 * 5) / 1e6, 9);
  });

  it("waits off the clock for a stream that has only been opened", async () => {
    const output = [{ type: "message", content: [{ type: "output_text", text: done }] }];
    const model = await scriptedModel([
      async (_, response) => {
        response.writeHead(200, { "content-type": "text/event-stream" }).write(sse({ type: "response.created" }));
        await sleep(2000);
        return response.end(sse({ type: "response.completed", response: { output } }));
      },
    ]);
    expect(await ask({ ...model.env, ...flex, GAIA_API: "responses" })).toMatchObject({
      reply: "417",
      endedBy: "answer",
    });
    expect(model.bodies[0].service_tier).toBe("flex");
  });

  it("is refused for an API that has none", async () => {
    await expect(executor({ ...flex, GAIA_API: "anthropic" })).rejects.toThrow(/no --service-tier flex/);
  });
});

describe("prompt_cache_key", () => {
  it("is one for each conversation with OpenAI's models, and is sent to no other", async () => {
    const model = await scriptedModel(({ messages }) =>
      messages.length > 2 ? done : calls(["python_calculator", { expression: "1" }]),
    );
    const { ask } = await executor({ ...model.env, OPENAI_MODEL: "gpt-5" });
    await ask("A?");
    await ask("B?");
    await (await executor(model.env)).ask();
    const [a, , b] = model.bodies.map((body) => body.prompt_cache_key);
    expect(model.bodies.map((body) => body.prompt_cache_key)).toEqual([a, a, b, b, undefined, undefined]);
    expect(new Set([a, b, undefined]).size).toBe(3);
  });

  it("is left out once it is refused", async () => {
    const model = await scriptedModel([httpError(400, { error: "Unknown field prompt_cache_key" }), done]);
    await (await executor({ ...model.env, OPENAI_MODEL: "gpt-5" })).ask();
    expect(model.bodies[1]).not.toHaveProperty("prompt_cache_key");
  });
});

it("under a cap, no call is sent just after a reply without a price, unless its run brings prices", async () => {
  const model = await scriptedModel([done, done]);
  const agent = await executor({ ...model.env, OPENAI_MODEL: "unpriced" });
  const ask = (prices) => agent.ask("Q?", { terms: { budget: Object.assign(new Ledger(1), { prices }) } });
  await expect(ask()).rejects.toThrow("has no known price");
  await expect(ask()).rejects.toThrow("has no known price");
  expect(model.bodies).toHaveLength(1);
  expect((await ask({ prompt: 1, completion: 1 })).reply).toBe("417");
});
