import { describe, expect, it } from "vitest";
import { webSettings } from "../../../../src/core/settings/web.js";
import { tempFolder } from "../../../support/files.js";
import { httpError } from "../../../support/model.js";
import { purpleOf } from "../../../support/settings.js";
import { question, redirect, searching, site } from "./stand-ins.js";

const [url, leak] = ["https://example.org/tides", "https://huggingface.co/datasets/gaia-benchmark/GAIA/viewer"];
const SUMMARY = "In short, the answer is 417.";

const openaiReply = {
  output: [
    {
      type: "web_search_call",
      action: { type: "search", sources: [{ type: "url", url: leak }] },
      results: [{ type: "text_result", url, title: "Tides", snippet: "High water at noon." }],
    },
    {
      type: "message",
      content: [
        { type: "output_text", text: SUMMARY, annotations: [{ url: `${url}?utm_source=openai`, title: "Tides" }] },
      ],
    },
  ],
  usage: { input_tokens: 1000, output_tokens: 0 },
};

const providers = {
  openai: () => ({
    routes: { "/v1/responses": () => openaiReply },
    env: (base) => ({ OPENAI_BASE_URL: `${base}/v1/responses`, OPENAI_MODEL: "gpt-6-luna" }),
    sent: { tools: [{ type: "web_search" }] },
    fee: 0.01,
  }),
  anthropic: () => ({
    routes: {
      "/v1/messages": () => ({
        content: [
          { type: "web_search_tool_result", content: [url, leak].map((url) => ({ url, title: "Tides" })) },
          { type: "text", text: SUMMARY, citations: [{ url, cited_text: "High water at noon." }] },
        ],
        usage: { input_tokens: 1000, output_tokens: 0, server_tool_use: { web_search_requests: 1 } },
      }),
    },
    env: (base) => ({ ANTHROPIC_BASE_URL: base, ANTHROPIC_API_KEY: "key-0123456789", OPENAI_MODEL: "claude-opus-9" }),
    sent: { tools: [{ name: "web_search", max_uses: 1 }] },
    fee: 0.01,
  }),
  gemini: () => ({
    routes: {
      "/grounding-api-redirect/a": redirect(url),
      "/grounding-api-redirect/b": redirect(leak),
      "/v1beta/models/gemini-3.5-flash:generateContent": ({ headers: { host } }) => ({
        candidates: [
          {
            content: { parts: [{ text: SUMMARY }] },
            groundingMetadata: {
              webSearchQueries: ["tides", "", "tide tables"],
              groundingChunks: ["a", "b"].map((name) => ({
                web: { uri: `http://${host}/grounding-api-redirect/${name}`, title: "Tides" },
              })),
              groundingSupports: [{ segment: { text: SUMMARY }, groundingChunkIndices: [0] }],
            },
          },
        ],
        usageMetadata: { promptTokenCount: 1000 },
      }),
    },
    env: (base) => ({ OPENAI_BASE_URL: `${base}/v1beta/openai`, OPENAI_MODEL: "gemini-3.5-flash" }),
    sent: { tools: [{ googleSearch: {} }] },
    fee: 0.028,
  }),
};

describe("a provider's hosted search", () => {
  it.each(Object.keys(providers))(
    "of %s gives links and quotations only, through the guard and the cache, at its price",
    async (name) => {
      const { routes, env, sent, fee } = providers[name]();
      const server = await site(routes);
      const settings = {
        ...env(server.url),
        GAIA_SEARCH_PROVIDERS: "hosted",
        GAIA_PRICES: "1,1",
        GAIA_WEB_CACHE: tempFolder(),
      };
      const { call, context, facts } = await searching(settings, { question: { text: question } });
      const text = await call({ query: "tides" });
      expect(text.split(url)).toHaveLength(2);
      expect(text).not.toMatch(/417|huggingface/);
      expect([text.includes("High water at noon."), text.includes("Withheld")]).toEqual([name !== "gemini", true]);
      expect(await call({ query: "tides" })).toBe(text);
      expect(server.requests.filter(({ json }) => json?.tools).map(({ json }) => json)).toMatchObject([sent]);
      expect(context.events.filter(({ type }) => type === "model")).toMatchObject([
        { purpose: "search", text: "", tokens: { cost: expect.closeTo(fee + 0.001, 6) } },
      ]);
      expect(facts.hosted_search).toBe(name);
    },
  );

  it("leaves out what a model refuses", async () => {
    const refuse = httpError(400, { error: { message: "Unsupported parameter.", param: "reasoning.effort" } });
    const server = await site({
      "/v1/responses": (request, response) => (request.json.reasoning ? refuse(request, response) : openaiReply),
    });
    const { call } = await searching({ ...providers.openai().env(server.url), GAIA_SEARCH_PROVIDERS: "hosted" });
    expect(await call({ query: "tides" })).toContain(url);
  });

  it("gives way to the next provider where the account has none", async () => {
    const server = await site({
      "/v1/messages": httpError(400, { error: { message: "Web search is not enabled for this organization." } }),
      "/search": () => ({ results: [{ url, title: "Tides", content: "From elsewhere." }] }),
    });
    const env = {
      ...providers.anthropic().env(server.url),
      GAIA_SEARCH_PROVIDERS: "hosted,searxng",
      SEARXNG_URL: server.url,
    };
    const { call } = await searching(env);
    for (const query of ["tides", "moon"]) expect(await call({ query })).toContain("From elsewhere.");
    expect(server.requests.filter(({ url }) => url === "/v1/messages")).toHaveLength(1);
  });

  it.each([
    [{ OPENAI_API_KEY: "k" }, "hosted"],
    [{ ANTHROPIC_API_KEY: "k", OPENAI_MODEL: "claude-opus-5" }, "hosted"],
    [{ GEMINI_API_KEY: "k", OPENAI_MODEL: "gemini-3.5-flash" }, "hosted"],
    [{ OPENAI_API_KEY: "k", BRAVE_API_KEY: "k" }, "brave"],
    [{ OPENAI_API_KEY: "k", OPENAI_BASE_URL: "http://127.0.0.1:8080/v1/responses" }, "duckduckgo"],
    [{ OPENROUTER_API_KEY: "k" }, "duckduckgo"],
    [{}, "duckduckgo"],
  ])("with %j, the chain starts at %s", (env, first) => {
    const { chain } = webSettings(purpleOf(env));
    expect([chain[0], chain.includes("hosted")]).toEqual([first, first === "hosted"]);
  });

  it("is refused for a model whose provider has none", () => {
    const env = { OPENAI_BASE_URL: "http://127.0.0.1:8080/v1", GAIA_SEARCH_PROVIDERS: "hosted" };
    expect(() => webSettings(purpleOf(env))).toThrow(/GAIA_SEARCH_MODEL/);
  });
});
