import { describe, expect, it, vi } from "vitest";
import { parseDay } from "../../../../src/purple/tools/web/pages/request.js";
import { articleOf } from "../../../../src/purple/tools/web/pages/wikipedia.js";
import { reading, redirect, sending, site, useLoopbackNames } from "./stand-ins.js";

vi.mock("../../../../src/purple/tools/browser/render.js", () => ({ pageRenderer: () => undefined }));
useLoopbackNames();

const article = "https://en.wikipedia.org/wiki/Varnholm_Light";

/** A wiki whose one article was edited at noon on each of `days` days from 1 January 2015, and an archive. */
async function open(days, routes = {}) {
  const edits = Array.from({ length: days }, (_, day) => ({
    revid: 1000 + day,
    timestamp: new Date(Date.UTC(2015, 0, 1 + day, 12)).toISOString().replace(".000", ""),
    user: "Keeper",
    size: 10 + day,
    comment: "a | b",
    tags: ["mobile edit"],
  })).reverse();
  const server = await site({
    "/w/api.php": ({ query: { titles, rvstart = "9", rvlimit, rvcontinue = 0 } }) => {
      if (titles !== "Varnholm_Light") return { query: { pages: [{ missing: true }] } };
      const older = edits.filter(({ timestamp }) => timestamp <= rvstart);
      const end = Number(rvcontinue) + Number(rvlimit);
      const page = older.length > 0 ? { revisions: older.slice(rvcontinue, end) } : {};
      return { query: { pages: [page] }, ...(end < older.length && { continue: { rvcontinue: String(end) } }) };
    },
    "/w/index.php": (request, response) => sending(200, `<p>Text of ${request.query.oldid}</p>`)(request, response),
    "/wayback/available": ({ query }) => ({
      archived_snapshots: query.url.includes("never")
        ? {}
        : { closest: { timestamp: "20190301000000", status: "200" } },
    }),
    ...routes,
  });
  const env = { GAIA_WIKIPEDIA_URL: server.url, GAIA_WAYBACK_URL: server.url, GAIA_WEB_CONTACT: "me@example.org" };
  return { ...(await reading(env, { maxChars: 500_000 })), server };
}

describe("Wikipedia", () => {
  it("gives the last revision up to the end of the date", async () => {
    const { call } = await open(100);
    expect(await call({ url: article, date: "2015-01-10" })).toMatch(/Revision 1009 of 2015-01-10.*Text of 1009/s);
    expect(await call({ url: article, date: "February 2015" })).toContain("Text of 1058");
    await expect(call({ url: article, date: "2014" })).rejects.toThrow(/did not exist yet on 2014-12-31/);
  });

  it("lists and counts the edits across the API's batches", async () => {
    const { call } = await open(700);
    const text = await call({ url: article, history: true });
    expect(text).toContain("All 700 edits");
    expect(text).toContain("| 700 | 2015-01-01T12:00:00Z | 1000 | Keeper | 10 | a \\| b (tags: mobile edit) |");
    const byUrl = "https://en.wikipedia.org/w/index.php?title=Varnholm_Light&action=history";
    expect(await call({ url: byUrl, date: "2015-01" })).toContain("All 31 edits up to 2015-01-31");
  });

  it("says how to go on when a history is too long to list", async () => {
    expect(await (await open(2001)).call({ url: article, history: true })).toMatch(
      /latest 2000 edits.*date=2015-01-02/,
    );
  });

  it("waits out a 429, and gives up on one that lasts", async () => {
    let refusals = 2;
    const limited = (request, response) =>
      (refusals-- > 0 ? sending(429, "", { "retry-after": "0.05" }) : sending(200, "<p>Let in</p>"))(request, response);
    const { call, server } = await open(1, {
      "/w/index.php": limited,
      "/wiki/Busy": sending(429, "", { "retry-after": "0" }),
    });
    expect(await call({ url: article, date: "2016" })).toContain("Let in");
    await expect(call({ url: `${server.url}/wiki/Busy` })).rejects.toThrow(/HTTP 429/);
    expect(server.requests.filter(({ url }) => url === "/wiki/Busy")).toHaveLength(4);
  });

  it("gets ten requests a minute from all readers together, without a contact", async () => {
    const server = await site({ "/wiki/A": "<p>Text</p>" });
    const stop = new AbortController();
    const reader = () => reading({ GAIA_WIKIPEDIA_URL: server.url }, { signal: stop.signal });
    const readers = [await reader(), await reader()];
    const read = (at) => readers[at % 2].call({ url: `${server.url}/wiki/A` });
    await Promise.all(Array.from({ length: 10 }, (_, at) => read(at)));
    const waiting = read(0);
    setTimeout(() => stop.abort(new Error("Task over")), 100);
    await expect(waiting).rejects.toThrow("Task over");
    expect(server.requests).toHaveLength(10);
  });

  it("asks the wiki of the article's own language", () => {
    const found = articleOf(new URL("https://de.m.wikipedia.org/wiki/C%2B%2B/%C3%9Cbung"));
    expect(found).toEqual({ site: "https://de.wikipedia.org", title: "C++/Übung" });
    expect(articleOf(new URL("https://notwikipedia.org/wiki/A"))).toBeUndefined();
  });
});

describe("the Wayback Machine", () => {
  it("gives its nearest copy, with that copy's true date and links that stay in the archive", async () => {
    const { call, server } = await open(0, {
      "/web/20190301000000id_/https://harbour.test/fees": redirect("/web/20190304101010id_/https://harbour.test/fees"),
      "/web/20190304101010id_/https://harbour.test/fees": '<p>Old fees, <a href="/map">map</a></p>',
    });
    const text = await call({ url: "https://harbour.test/fees", date: "2019-02-20" });
    expect(text).toMatch(
      /copy of 2019-03-04, its nearest to 2019-02-20.*\(\/web\/20190304101010\/https:\/\/harbour.test\/map\)/s,
    );
    expect(server.requests[0].query).toEqual({ url: "https://harbour.test/fees", timestamp: "20190220" });
  });

  it("serves an article that Wikipedia has since deleted", async () => {
    const url = "https://en.wikipedia.org/wiki/Gone";
    const { call } = await open(0, { [`/web/20190301000000id_/${url}`]: "<p>Once here</p>" });
    expect(await call({ url, date: "2019-03-01" })).toContain("Once here");
  });

  it("follows a link of an archived page within the archive, also to another site", async () => {
    const { call } = await open(0, {
      "/web/20190301000000id_/https://harbour.test/": '<a href="https://pilots.test/fees">Pilots</a>',
      "/web/20190301000000id_/https://pilots.test/fees": "<p>Old pilotage</p>",
    });
    const [, link] = /\[Pilots\]\((.*)\)/.exec(await call({ url: "https://harbour.test/", date: "2019" }));
    expect(await call({ url: link })).toMatch(/copy of 2019-03-01.*Old pilotage/s);
  });

  it("is asked directly, then by its index, when its availability API says nothing or fails", async () => {
    const { call } = await open(0, {
      "/wayback/available": (request, response) =>
        request.query.url.endsWith("a") ? { archived_snapshots: {} } : sending(503)(request, response),
      "/web/20191231id_/https://harbour.test/a": redirect("/web/20191105000000id_/https://harbour.test/a"),
      "/web/20191105000000id_/https://harbour.test/a": "<p>By redirect</p>",
      "/cdx/search/cdx": ({ query }) =>
        query.url.endsWith("b") ? [["timestamp"], ["20150101000000"], ["20200202000000"]] : [],
      "/web/20200202000000id_/https://harbour.test/b": "<p>By index</p>",
    });
    const read = (path) => call({ url: `https://harbour.test/${path}`, date: "2019" });
    expect(await read("a")).toMatch(/copy of 2019-11-05.*By redirect/s);
    expect(await read("b")).toMatch(/copy of 2020-02-02.*By index/s);
    await expect(read("c")).rejects.toThrow(/may have one.*HTTP 503/);
  });

  it("says when it has no copy", async () => {
    await expect((await open(0)).call({ url: "https://never.test/", date: "2019" })).rejects.toThrow(/no copy/);
  });

  it("is not told of a private page", async () => {
    const { call, server } = await open(0, { "/own": "<p>Today</p>" });
    expect(await call({ url: `${server.url}/own`, date: "2019" })).toMatch(/today's page.*Today/s);
    expect(server.requests.map(({ url }) => url)).toEqual(["/own"]);
  });
});

describe("dates", () => {
  it("are said to be unused where they cannot be honoured", async () => {
    const { call, server } = await open(0, { "/own": "<p>Today</p>" });
    expect(await call({ url: `${server.url}/own`, date: "2999" })).toContain("2999-12-31 is in the future");
    expect(await call({ url: `${server.url}/w/index.php?oldid=7`, date: "2019" })).toMatch(
      /date was not used.*Text of 7/s,
    );
  });

  it.each([
    "2020-02-29",
    "2020/2/29",
    "20200229",
    "2020-02",
    "2020-02-29T08:00:00Z",
    "29th Feb 2020",
    "February 29, 2020",
  ])("reads %s", (text) => expect(parseDay(text)).toBe("2020-02-29"));

  it.each(["01/02/2020", "2021-02-29", "2020-13", "last spring", "Smarch 2020"])("does not guess at %s", (text) => {
    expect(() => parseDay(text)).toThrow(/YYYY-MM-DD/);
  });
});
