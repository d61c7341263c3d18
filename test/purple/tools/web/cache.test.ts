import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { checkSearch } from "../../../../src/purple/tools/web/check.js";
import { until } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { purpleOf } from "../../../support/settings.js";
import {
  file,
  question,
  reading,
  redirect,
  searching,
  searxngAt,
  sending,
  site,
  useLoopbackNames,
} from "./stand-ins.js";

const render = vi.hoisted(() => vi.fn(async (url) => ({ url, html: "<p>Rendered</p>" })));
vi.mock("../../../../src/purple/tools/browser/render.js", () => ({ pageRenderer: () => render }));
const lookups = useLoopbackNames();

async function open(routes) {
  const server = await site(routes);
  const folder = join(tempFolder(), "web");
  const env = {
    ...searxngAt(server),
    GAIA_WEB_CACHE: folder,
    GAIA_WAYBACK_URL: server.url,
    GAIA_YOUTUBE_URL: server.url,
  };
  const entries = () =>
    readdirSync(folder, { recursive: true })
      .filter((name) => /[\da-f]{64}/.test(name))
      .map((name) => join(folder, name));
  return { server, folder, entries, env, replay: { ...env, GAIA_WEB_REPLAY: "1" } };
}

const outcome = (call) => call.catch((error) => `Error: ${error.message}`);

it("serves a repeated search from the cache, for any max_results, and notes misses and hits", async () => {
  const results = [1, 2].map((n) => ({ title: `Title ${n}`, url: `https://example.org/${n}` }));
  const { server, env } = await open({ "/search": () => ({ results }) });
  const [first, second] = [await searching(env), await searching(env)];
  await first.call({ query: "tide tables", max_results: 1 });
  expect(await second.call({ query: " tide  tables" })).toContain("Title 2");
  expect(server.requests).toHaveLength(1);
  expect([first.notes("cache_miss"), second.notes("cache_hit")]).toEqual([
    ["search tide tables"],
    ["search tide tables"],
  ]);
  expect(first.facts.web_cache).toBe("record");
});

it("replays pages, downloads, dated, rendered and failed pages and videos without any network", async () => {
  const { server, env, replay } = await open({
    "/page": "<p>Plain</p>",
    "/data.csv": file("text/csv", "a,b\n1,2\n"),
    "/app": "<script></script>",
    "/wayback/available": () => ({ archived_snapshots: { closest: { timestamp: "20190301000000" } } }),
    "/web/20190301000000id_/https://old.test/": "<p>Archived</p>",
    "/watch": '<script>var ytInitialPlayerResponse = {"videoDetails":{"title":"Film"}};</script>',
  });
  const inputs = [
    ...["/page", "/data.csv", "/app", "/missing"].map((path) => ({ url: server.url + path })),
    { url: "https://old.test/", date: "2019" },
    { url: "https://youtu.be/aB3_dE6-gH9" },
  ];
  const readAll = ({ call }) => Promise.all(inputs.map((input) => outcome(call(input))));
  const recorded = await readAll(await reading(env));
  const expected = ["Plain", "Saved as data-", "Rendered", "HTTP 404", "Archived", "Film"];
  expect(recorded).toEqual(expected.map((word) => expect.stringContaining(word)));

  server.requests.length = 0;
  lookups.length = 0;
  render.mockClear();
  const [reader, searcher] = [await reading(replay), await searching(replay)];
  expect(await readAll(reader)).toEqual(recorded);
  expect(readdirSync(reader.context.workspace.folder)).toContainEqual(expect.stringMatching(/^data-\w{8}\.csv$/));
  await expect(reader.call({ url: "https://new.test/" })).rejects.toThrow(/replays a stored web/);
  await expect(searcher.call({ query: "new" })).rejects.toThrow(/replays a stored web/);
  expect(await checkSearch(purpleOf(replay))).toMatchObject([{ state: "ok" }]);
  expect([server.requests, lookups, render.mock.calls]).toEqual([[], [], []]);
  expect([reader.notes("cache_hit").length, reader.notes("cache_miss").length]).toEqual([6, 1]);
});

it("tries a failure again when it may, and repeats its notes under replay", async () => {
  const routes = { "/": sending(500), "/search": sending(403), "/short": redirect("/gaia-benchmark") };
  const { server, env, replay } = await open(routes);
  for (const settings of [env, replay]) {
    const [reader, searcher] = [await reading(settings), await searching(settings)];
    await expect(reader.call({ url: server.url })).rejects.toThrow(/HTTP 500/);
    await expect(reader.call({ url: `${server.url}/short` })).rejects.toThrow(/withheld/);
    await expect(searcher.call({ query: "x" })).rejects.toThrow(/unavailable/);
    expect([reader.notes("leak").length, searcher.notes("search_blocked").length]).toEqual([1, 1]);
  }
  routes["/"] = "<p>Back</p>";
  for (const settings of [env, replay])
    expect(await (await reading(settings)).call({ url: server.url })).toContain("Back");
});

it("judges cached pages, routes and results anew for each task", async () => {
  const { server, env, replay } = await open({
    "/": `<p>${question}</p>`,
    "/short": redirect("/gaia-benchmark"),
    "/gaia-benchmark": redirect("/innocent"),
    "/innocent": "<p>Bruun</p>",
    "/search": () => ({ results: [{ url: "https://example.org/", content: question }] }),
  });
  const urls = [server.url, `${server.url}/short`];
  const unguarded = { ...env, GAIA_LEAK_GUARD: "off" };
  for (const url of urls) await (await reading(unguarded)).call({ url });
  await (await searching(unguarded)).call({ query: "x" });

  const task = { question: { text: question } };
  for (const url of urls) await expect((await reading(replay, task)).call({ url })).rejects.toThrow(/withheld/);
  expect(await (await searching(replay, task)).call({ query: "x" })).not.toContain("Varnholm");
});

it("gives tasks that fetch a changing page at the same moment one and the same copy", async () => {
  const { server, env, entries } = await open({
    "/": async (request, response) => {
      await until(() => server.requests.length === 4);
      return sending(200, `<p>Visit ${server.requests.indexOf(request)}</p>`)(request, response);
    },
  });
  const texts = await Promise.all([1, 2, 3, 4].map(async () => (await reading(env)).call({ url: server.url })));
  expect(new Set(texts).size).toBe(1);
  expect(entries()).toHaveLength(1);
});

it.each([0, 20, -3])("takes an entry cut at byte %i for a miss, and mends it", async (cut) => {
  const { server, env, replay, entries } = await open({ "/": "<p>Whole page</p>" });
  const read = async (settings) => (await reading(settings)).call({ url: server.url });
  await read(env);
  const [path] = entries();
  truncateSync(path, cut < 0 ? readFileSync(path).length + cut : cut);
  await expect(read(replay)).rejects.toThrow(/replays a stored web/);
  await read(env);
  expect(await read(replay)).toContain("Whole page");
});

it("refuses at the start a newer format, a replay of nothing, and a folder that cannot be made", async () => {
  const { folder, env, replay } = await open({});
  await expect(reading(replay)).rejects.toThrow(/holds no web cache/);
  await reading(env);
  writeFileSync(join(folder, "web-cache.json"), '\ufeff{"format_version": 2}\r\n');
  await expect(reading(env)).rejects.toThrow(/format 2, newer.*Upgrade/);
  await expect(reading({ GAIA_WEB_CACHE: join(folder, "web-cache.json") })).rejects.toThrow(/Cannot keep a web cache/);
});

it("keeps a task's cookies between pages, and replays what they let through", async () => {
  const { server, env, replay } = await open({
    "/accept": sending(200, "<p>Thank you</p>", { "set-cookie": "terms=1; Path=/" }),
    "/ledger": (request, response) =>
      sending(200, request.headers.cookie === "terms=1" ? "<p>Ledger</p>" : "<p>Accept first</p>")(request, response),
  });
  const visit = async (settings, paths) => {
    const { call } = await reading(settings);
    const texts = [];
    for (const path of paths) texts.push((await call({ url: server.url + path })).split("\n").at(-1));
    return texts;
  };
  for (const settings of [env, replay]) {
    expect(await visit(settings, ["/ledger", "/accept", "/ledger"])).toEqual(["Accept first", "Thank you", "Ledger"]);
  }
  expect(await visit(replay, ["/accept", "/accept"])).toEqual(["Thank you", "Thank you"]);
  expect(await visit({ ...env, GAIA_WEB_CACHE: undefined }, ["/ledger"])).toEqual(["Accept first"]);
  expect(server.requests).toHaveLength(4);
});
