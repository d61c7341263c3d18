import { describe, expect, it } from "vitest";
import { webSettings } from "../../../../src/core/settings/web.js";
import { providersOf } from "../../../../src/purple/tools/web/search/providers.js";
import { attemptContext } from "../../../support/attempt.js";
import { purpleOf } from "../../../support/settings.js";
import { file, redirect, sending, site, useLoopbackNames } from "./stand-ins.js";

useLoopbackNames();

const key = "key-0123456789";
const [title, url, snippet] = ["Tides & tables", "https://example.org/tides?a=1&b=2", "High water <3 m"];
const marked = "High <b>water</b> &lt;3 m";

/** Runs one search with every provider's base URL at a server of `routes`. */
async function search(name, routes, more = {}, options = {}) {
  const server = await site(routes);
  const env = { GAIA_SEARCH_PROVIDERS: name, SEARXNG_URL: server.url, ...more };
  for (const service of ["SERPER", "BRAVE", "TAVILY", "FIRECRAWL", "DUCKDUCKGO", "WIKIPEDIA"]) {
    Object.assign(env, { [`GAIA_${service}_URL`]: server.url, [`${service}_API_KEY`]: key });
  }
  const provider = providersOf(webSettings(purpleOf(env))).get(name);
  const outcome = await provider.search("tides & moon", attemptContext(), options).catch((error) => error);
  return { outcome, request: server.requests.at(-1), server };
}

const bearer = { authorization: `Bearer ${key}` };
const services = [
  {
    name: "serper",
    path: "/search",
    reply: { organic: [{ title, link: url, snippet, position: 1 }] },
    empty: { organic: [] },
    sent: { method: "POST", headers: { "x-api-key": key }, json: { q: "tides & moon" } },
    spent: [400],
  },
  {
    name: "brave",
    path: "/res/v1/web/search",
    reply: { web: { results: [{ title: "Tides &amp; tables", url, description: marked }] } },
    empty: { type: "search" },
    sent: { method: "GET", headers: { "x-subscription-token": key }, query: { q: "tides & moon" } },
    spent: [402],
  },
  {
    name: "tavily",
    path: "/search",
    reply: { results: [{ title, url, content: snippet, score: 0.9 }] },
    empty: { results: [] },
    sent: { method: "POST", headers: bearer, json: { query: "tides & moon" } },
    spent: [432, 433],
  },
  {
    name: "firecrawl",
    path: "/v2/search",
    reply: { success: true, data: { web: [{ title, url, description: snippet }] } },
    empty: { success: true, data: {} },
    sent: { method: "POST", headers: bearer, json: { query: "tides & moon" } },
    spent: [402],
  },
  {
    name: "searxng",
    path: "/search",
    reply: { results: [{ title, url, content: snippet }], unresponsive_engines: [["one", "timeout"]] },
    empty: { results: [], unresponsive_engines: [] },
    sent: { method: "GET", query: { q: "tides & moon", format: "json" } },
    spent: [],
  },
];

describe.each(services)("$name", ({ name, path, reply, empty, sent, spent }) => {
  it("sends the documented request and reads the reply", async () => {
    const { outcome, request } = await search(name, { [path]: () => reply });
    expect(outcome).toEqual([{ title, url, snippet }]);
    const { method, headers, json, query } = request;
    expect({ method, headers, json, query }).toMatchObject(sent);
  });

  it("tells finding nothing from a reply that it cannot read", async () => {
    expect((await search(name, { [path]: () => empty })).outcome).toEqual([]);
    expect((await search(name, { [path]: "<h1>Sign in to the guest network</h1>" })).outcome.message).toMatch(/form/);
  });

  it("is skipped as long as a 429 asks", async () => {
    const { outcome } = await search(name, { [path]: sending(429, "", { "retry-after": "17" }) });
    expect(outcome).toMatchObject({
      kind: "limited",
      detail: { retryAfter: 17 },
      message: "Too many requests (HTTP 429).",
    });
  });

  it.each(spent)("takes HTTP %i for an account without credit", async (status) => {
    const { outcome } = await search(name, { [path]: sending(status, '{"message":"Not enough credits"}') });
    expect(outcome).toMatchObject({ kind: "credit", message: expect.stringContaining("out of credit") });
  });

  it("never repeats a key that the service echoes, nor carries one through a redirect", async () => {
    const { outcome } = await search(name, { [path]: sending(401, `Bad key ${key}`) });
    expect(outcome.message).toMatch(/HTTP 401/);
    expect(outcome.message).not.toContain(key);
    const elsewhere = await site({});
    expect((await search(name, { [path]: redirect(elsewhere.url) })).outcome.message).toMatch(/redirects/);
    expect(elsewhere.requests).toEqual([]);
  });
});

const google = "cdr:1,cd_min:3/4/2019,cd_max:11/30/2020";

it.each([
  ["serper", { json: { page: 2, tbs: google } }],
  ["brave", { query: { offset: "1", extra_snippets: "true", freshness: "2019-03-04to2020-11-30" } }],
  ["tavily", { json: { max_results: 20, start_date: "2019-03-04", end_date: "2020-11-30" } }],
  ["firecrawl", { json: { limit: 20, tbs: google } }],
  ["searxng", { query: { pageno: "2" } }],
  ["duckduckgo", { query: { s: "10", df: "2019-03-04..2020-11-30" } }],
  ["wikipedia", { query: { sroffset: "10" } }],
])("asks %s for a further page and a range of dates in its own terms", async (name, sent) => {
  const options = { page: 2, range: { from: "2019-03-04", to: "2020-11-30" } };
  const { json, query, body } = (await search(name, { "/": "vqd='4-1234567890'" }, {}, options)).request;
  expect({ json, query, body }).toMatchObject(sent);
});

it("keeps Serper's answer box, knowledge graph and dates", async () => {
  const reply = {
    answerBox: { title: "Depth", answer: "84 m" },
    knowledgeGraph: { title: "Orrin", type: "Lake", website: url, attributes: { Length: "6 km" } },
    organic: [{ title, link: url, snippet, date: "Mar 4, 2019" }],
  };
  expect((await search("serper", { "/search": () => reply })).outcome).toEqual([
    { box: "Answer box", title: "Depth", url: "", snippet: "84 m" },
    { box: "Infobox", title: "Orrin", url, snippet: "Lake · Length: 6 km" },
    { title, url, snippet, date: "Mar 4, 2019" },
  ]);
});

it("keeps Brave's infobox, dates and extra snippets", async () => {
  const reply = {
    infobox: { results: [{ title: "Orrin", url, long_desc: "A lake.", attributes: [["Depth", "<b>84</b> m"]] }] },
    web: { results: [{ title, url, description: "Low", page_age: "2019-03-04T10:00:00", extra_snippets: ["High"] }] },
  };
  expect((await search("brave", { "/res/v1/web/search": () => reply })).outcome).toEqual([
    { box: "Infobox", title: "Orrin", url, snippet: "A lake. · Depth: 84 m" },
    { title, url, snippet: "Low … High", date: "2019-03-04" },
  ]);
});

it("skips Firecrawl for the wait that its body names", async () => {
  const limited = sending(429, '{"error":"Rate limit exceeded. Please retry after 41s."}');
  expect((await search("firecrawl", { "/v2/search": limited })).outcome.detail.retryAfter).toBe(41);
});

describe("searxng", () => {
  it("says how to turn JSON on", async () => {
    expect((await search("searxng", { "/search": sending(403) })).outcome.message).toMatch(/search\.formats/);
  });

  it("does not call it no results when its engines were blocked", async () => {
    const reply = { results: [], unresponsive_engines: [["one", "CAPTCHA"]] };
    expect((await search("searxng", { "/search": () => reply })).outcome.message).toMatch(/do not answer/);
  });

  it("signs in with the user and password of its URL", async () => {
    const server = await site({ "/search": () => ({ results: [] }) });
    await search("searxng", {}, { SEARXNG_URL: server.url.replace("//", "//ann:p%40ss@") });
    expect(server.requests[0].headers.authorization).toBe(`Basic ${btoa("ann:p@ss")}`);
  });
});

describe("duck-duck-scrape", () => {
  const home = "<script>vqd='4-1234567890'</script>";
  const script = (text) => file("application/x-javascript", text);
  const listing = (items) => script(`DDG.pageLayout.load('d',${JSON.stringify(items)});DDG.duckbar.load('images');`);

  it("gets a token, then the results", async () => {
    const items = [{ t: "Tides &amp; tables", u: url, a: marked, i: "example.org" }, { n: "/d.js?s=10" }];
    const { outcome, request } = await search("duckduckgo", { "/": home, "/d.js": listing(items) });
    expect(outcome).toEqual([{ title, url, snippet }]);
    expect(request.query).toMatchObject({ q: "tides & moon", vqd: "4-1234567890" });
  });

  it("reports an honest lack of results", async () => {
    expect((await search("duckduckgo", { "/": home, "/d.js": listing([{ t: "EOF" }]) })).outcome).toEqual([]);
  });

  it.each([
    ["an anomaly", { "/": home, "/d.js": script("DDG.deep.anomalyDetectionBlock({})") }],
    ["a missing token", { "/": "<p>No token here</p>" }],
    ["a script that it does not know", { "/": home, "/d.js": script("somethingNew()") }],
  ])("takes %s for a block", async (_, routes) => {
    expect((await search("duckduckgo", routes)).outcome).toMatchObject({ kind: "blocked" });
  });
});

describe("DuckDuckGo's HTML endpoint", () => {
  const result = (href) => `<div class="result web-result"><a class="result__a" href="${href}">Tides &amp; tables</a>
    <a class="result__snippet">${marked}</a></div>`;
  const wrapped = (target) => `//duckduckgo.com/l/?uddg=${encodeURIComponent(target)}&amp;rut=1`;

  it("unwraps links and drops advertisements, even beside the word anomaly-modal", async () => {
    const ads = result("https://duckduckgo.com/y.js?ad=1") + result(wrapped("https://duckduckgo.com/y.js?ad=2"));
    const page = `<html><style>.anomaly-modal{}</style><body>${ads}${result(wrapped(url))}</body></html>`;
    const { outcome, request } = await search("duckduckgo-html", { "/html/": page });
    expect(outcome).toEqual([{ title, url, snippet }]);
    expect([request.method, request.body]).toEqual(["POST", "q=tides+%26+moon"]);
  });

  it.each([200, 202])("takes a challenge with status %i for a block", async (status) => {
    const { outcome } = await search("duckduckgo-html", { "/html/": sending(status, '<form id="challenge-form">') });
    expect(outcome).toMatchObject({ kind: "blocked" });
  });

  it("asks for a further page with the form of the one before, and never without its token", async () => {
    const form = (label, start) => `<form><input type="submit" value="${label}"><input name="q" value="tides">
      <input name="s" value="${start}"><input name="vqd" value="4-17"></form>`;
    const server = await site({ "/html/": result(url) + form("Previous", 0) + form("Next", 10) });
    const env = { GAIA_SEARCH_PROVIDERS: "duckduckgo-html", GAIA_DUCKDUCKGO_URL: server.url };
    const provider = providersOf(webSettings(purpleOf(env))).get("duckduckgo-html");
    for (const page of [2, 1, 2]) await provider.search("tides", attemptContext(), { page });
    expect(server.requests.map(({ body }) => body)).toEqual(["q=tides", "q=tides&s=10&vqd=4-17"]);
  });

  it("believes a page that says that it found nothing", async () => {
    expect((await search("duckduckgo-html", { "/html/": '<div class="no-results">None</div>' })).outcome).toEqual([]);
  });
});

describe("Wikipedia", () => {
  it("links each article, and gives the user's contact", async () => {
    const routes = { "/w/api.php": () => ({ query: { search: [{ title: "Why tides?", snippet: marked }] } }) };
    const { outcome, request, server } = await search("wikipedia", routes, { GAIA_WEB_CONTACT: "me@example.org" });
    expect(outcome).toEqual([{ title: "Why tides?", url: `${server.url}/wiki/Why_tides%3F`, snippet }]);
    expect(request.query).toMatchObject({ list: "search", srsearch: "tides & moon" });
    expect(request.headers["user-agent"]).toMatch(/gaia-agentbeats\/.*me@example.org/);
  });

  it("takes an error with status 200 for a refusal of that query alone", async () => {
    const { outcome } = await search("wikipedia", { "/w/api.php": () => ({ error: { code: "request_too_long" } }) });
    expect(outcome).toMatchObject({ kind: "refused" });
  });
});
