import { describe, expect, it } from "vitest";
import { leakMarksFor } from "../../../../src/core/contract/leak-marks.js";
import { checkSearch } from "../../../../src/purple/tools/web/check.js";
import { searchChain } from "../../../../src/purple/tools/web/search/chain.js";
import { attemptContext } from "../../../support/attempt.js";
import { until } from "../../../support/cli.js";
import { purpleOf } from "../../../support/settings.js";
import { question, searching, searxngAt, sending, site, taskId, useLoopbackNames } from "./stand-ins.js";

useLoopbackNames();

const hit = (n, content = `Snippet ${n}`) => ({ title: `Title ${n}`, url: `https://example.org/${n}`, content });
const finding = (results) => site({ "/search": () => ({ results }) });
const twelve = Array.from({ length: 12 }, (_, n) => hit(n));
const count = (text) => text.match(/^https:/gm).length;

async function blockedThenWikipedia(articles) {
  const server = await site({
    "/html/": sending(202, '<div class="anomaly-modal"></div>'),
    "/w/api.php": () => ({ query: { search: articles } }),
  });
  const urls = { GAIA_DUCKDUCKGO_URL: server.url, GAIA_WIKIPEDIA_URL: server.url };
  return { GAIA_SEARCH_PROVIDERS: "duckduckgo,duckduckgo-html,wikipedia", ...urls };
}

describe("web_search", () => {
  it("lists five results, or as many as asked for up to ten", async () => {
    const { call, facts } = await searching(searxngAt(await finding(twelve)));
    expect(await call({ query: "x", max_results: 1 })).toBe("1. Title 0\nhttps://example.org/0\nSnippet 0");
    const counts = [undefined, 0, 7, 99].map((max_results) => call({ query: "x", max_results }).then(count));
    expect(await Promise.all(counts)).toEqual([5, 5, 7, 10]);
    expect(facts).toEqual({ search: "searxng", leak_guard: true, web_cache: "off" });
  });

  it("drops whole results to fit a small window, and those that repeat or are no web pages", async () => {
    const server = await finding([{ url: "javascript:void(0)" }, hit(0), ...twelve]);
    const { call } = await searching(searxngAt(server), { maxChars: 140 });
    expect(await call({ query: "x" })).toMatch(
      /^1\. Title 0\n.*\n.*\n\n2\. Title 1\n.*\nSnippet 1\n\n\[3 more do not fit.*max_results=2/,
    );
  });

  it("pages through the provider's pages without a gap, a repeat or a second request", async () => {
    const pages = { 1: twelve.slice(0, 7), 2: twelve.slice(6) };
    const server = await site({ "/search": ({ query }) => ({ results: pages[query.pageno ?? 1] ?? [] }) });
    const { call } = await searching(searxngAt(server));
    const texts = [];
    for (const page of [1, 2, 3, 4]) texts.push(await call({ query: "x", page }));
    expect(texts.join("\n").match(/^\d+\. .*/gm)).toEqual(twelve.map(({ title }, at) => `${at + 1}. ${title}`));
    expect(texts[3]).toMatch(/^No further results/);
    expect(server.requests).toHaveLength(3);
  });

  it("shows answers, infoboxes and dates, and judges a box like any result", async () => {
    const reply = {
      results: [{ ...hit(1), publishedDate: "2019-03-04T00:00:00" }],
      answers: ["84 m", { answer: `${question} Bruun` }],
      infoboxes: [
        {
          infobox: "Lake Orrin",
          id: "https://example.org/1",
          content: "A lake.",
          attributes: [{ label: "Depth", value: 84 }],
        },
      ],
    };
    const { call } = await searching(searxngAt(await site({ "/search": () => reply })), {
      question: { text: question },
    });
    expect((await call({ query: "x" })).split("\n\n")).toEqual([
      expect.stringMatching(/^Withheld.*1 of/),
      "Answer box:\n84 m",
      "Infobox: Lake Orrin\nhttps://example.org/1\nA lake. · Depth: 84",
      "1. Title 1\nhttps://example.org/1\n2019-03-04: Snippet 1",
    ]);
  });

  it("goes by the results' own dates where the provider takes no range, and says so", async () => {
    const dated = ["2018-12-31", "2019-01-01", "2020-01-01", null].map((publishedDate, n) => ({
      ...hit(n),
      publishedDate,
    }));
    const { call } = await searching(searxngAt(await finding(dated)));
    const text = await call({ query: "x", date_from: "2019", date_to: "2019" });
    expect(text).toMatch(/^searxng cannot search by date/);
    expect(text.match(/Title \d/g)).toEqual(["Title 1", "Title 3"]);
    await expect(call({ query: "x", date_from: "2020", date_to: "2019" })).rejects.toThrow(/is after date_to/);
  });

  it("advises a simpler query when one is refused, with the service's words and without its key", async () => {
    const server = await site({ "/search": sending(400, '{"message":"Query pattern not allowed for key-0123"}') });
    const { call, notes } = await searching({
      GAIA_SEARCH_PROVIDERS: "serper",
      SERPER_API_KEY: "key-0123",
      GAIA_SERPER_URL: server.url,
    });
    await expect(call({ query: 'site:a.example "x"' })).rejects.toThrow(
      /^Simplify the query.*not allowed for \[redacted\]/,
    );
    expect(notes("search_blocked")).toEqual([]);
  });

  it("refuses an empty or endless query without asking anyone", async () => {
    const server = await finding([]);
    const { call } = await searching(searxngAt(server));
    await expect(call({ query: " \n" })).rejects.toThrow(/empty/);
    await expect(call({ query: "word ".repeat(1000) })).rejects.toThrow(/too long/);
    expect(server.requests).toEqual([]);
    expect(await call({ query: "x" })).toMatch(/^No results/);
  });

  it("lets the next provider serve while a refusing one is skipped", async () => {
    const [spent, good] = [await site({ "/search": sending(432) }), await finding([hit(1)])];
    const tavily = { GAIA_SEARCH_PROVIDERS: "tavily,searxng", TAVILY_API_KEY: "k", GAIA_TAVILY_URL: spent.url };
    const { call, notes } = await searching({ ...searxngAt(good), ...tavily });
    for (const query of ["a", "b", "c"]) expect(await call({ query })).toContain("Title 1");
    expect([spent.requests.length, good.requests.length]).toEqual([1, 3]);
    expect(notes("info")).toEqual([expect.stringMatching(/tavily.*out of credit/)]);
    expect(notes("search_blocked")).toEqual([]);
  });

  it("gets over one passing fault of its only provider", async () => {
    const server = await site({
      "/search": (...exchange) => (server.requests.length === 1 ? sending(502)(...exchange) : { results: [hit(1)] }),
    });
    expect(await (await searching(searxngAt(server))).call({ query: "x" })).toContain("Title 1");
  });

  it("calls a block an error with each cause, although Wikipedia looked and found nothing", async () => {
    const { call, notes } = await searching(await blockedThenWikipedia([]));
    await expect(call({ query: "x" })).rejects.toThrow(
      /unavailable.*duckduckgo: .*blocked.*duckduckgo-html: .*challenge/,
    );
    expect(notes("search_blocked")).toHaveLength(1);
  });

  it("says so when only Wikipedia could serve", async () => {
    const { call } = await searching(await blockedThenWikipedia([{ title: "Tide" }]));
    expect(await call({ query: "x" })).toMatch(/^Web search is blocked.*wikipedia alone.\n\n1\. Tide/);
  });

  it("withholds leaking results one by one, even when the query was the question", async () => {
    const dump = { ...hit(3), url: "https://huggingface.co/datasets/gaia-benchmark/GAIA" };
    const server = await finding([hit(1, `${question} Bruun`), hit(2, `${taskId}: Bruun`), dump, hit(4), hit(5)]);
    const task = { question: { text: question, leakMarks: leakMarksFor(taskId) } };
    const { call, notes } = await searching(searxngAt(server), task);
    const text = await call({ query: question, max_results: 2 });
    expect(text.match(/Title \d|Bruun/g)).toEqual(["Title 4", "Title 5"]);
    expect(notes("leak")).toHaveLength(3);

    const unguarded = await searching({ ...searxngAt(server), GAIA_LEAK_GUARD: "off" }, task);
    expect(count(await unguarded.call({ query: question }))).toBe(5);
  });

  it("stops when its task does, and does not blame the provider", async () => {
    const server = await site({ "/search": ({ query }) => (query.q === "hang" ? undefined : { results: [hit(1)] }) });
    const stop = new AbortController();
    const { call, notes } = await searching(searxngAt(server), { signal: stop.signal });
    const hanging = call({ query: "hang" });
    await until(() => server.requests.length);
    stop.abort(new Error("Task over"));
    await expect(hanging).rejects.toThrow("Task over");
    expect([...notes("info"), ...notes("search_blocked")]).toEqual([]);
  });
});

it("shares one pace among concurrent tasks", async () => {
  const starts = [];
  const search = async () => starts.push(performance.now()) && [];
  const chain = searchChain(new Map([["paced", { pace: { requests: 2, seconds: 0.1 }, search }]]));
  const first = performance.now();
  await Promise.all(Array.from({ length: 6 }, () => chain("x", attemptContext())));
  // Lower bounds only, which no load on the machine can break.
  expect(starts.map((start, at) => start - first >= Math.floor(at / 2) * 100)).toEqual(Array(6).fill(true));
});

describe("the doctor's check", () => {
  it("names a key that is refused, while the chain as a whole works", async () => {
    const [refusing, good] = [await site({ "/search": sending(403) }), await finding([hit(1)])];
    const serper = { GAIA_SEARCH_PROVIDERS: "serper,searxng", SERPER_API_KEY: "k", GAIA_SERPER_URL: refusing.url };
    expect(await checkSearch(purpleOf({ ...searxngAt(good), ...serper }))).toMatchObject([
      { name: "search", state: "ok" },
      { name: "search: serper", state: "warn", remedy: "Mend or unset SERPER_API_KEY." },
      { name: "youtube", state: "warn" },
    ]);
  });

  it("warns when only Wikipedia answers", async () => {
    const checks = await checkSearch(purpleOf(await blockedThenWikipedia([])));
    expect(checks[0]).toMatchObject({ state: "warn", remedy: expect.stringMatching(/^Only Wikipedia/) });
  });

  it("fails on a wrong setting", async () => {
    expect(await checkSearch(purpleOf({ GAIA_SEARCH_PROVIDERS: "brave" }))).toMatchObject([{ state: "fail" }]);
  });
});
