import { beforeEach, expect, it, vi } from "vitest";
import { pageRenderer } from "../../../../src/purple/tools/browser/render.js";
import { question, reading, sending, site, useLoopbackNames } from "./stand-ins.js";

vi.mock("../../../../src/purple/tools/browser/render.js", () => ({ pageRenderer: vi.fn() }));
useLoopbackNames();
beforeEach(() => void pageRenderer.mockReset());

const shell = '<div id="root"></div><noscript>You need to enable JavaScript.</noscript><script src="/app.js"></script>';
const prose = "The harbour's fees rose in spring. ".repeat(10);
const browserGiving = (html) => pageRenderer.mockReturnValue(async (url) => ({ url, html }));

/** One server is both a site with a public name and Firecrawl. */
async function open(page, scraped, options) {
  const server = await site({ "/": page, "/v2/scrape": () => ({ success: true, data: scraped }) });
  const firecrawl = scraped && { FIRECRAWL_API_KEY: "k", GAIA_FIRECRAWL_URL: server.url };
  const reader = await reading({ GAIA_ALLOW_HOSTS: server.url, ...firecrawl }, options);
  const url = `http://app.test:${server.port}/`;
  return { ...reader, server, url, read: () => reader.call({ url }) };
}

it("renders a shell in the browser, and leaves a page with text of its own alone", async () => {
  browserGiving("<p>Rendered</p>");
  expect(await (await open(shell)).read()).toContain("Rendered");
  expect(await (await open(`<p>${prose}</p><script></script>`)).read()).toContain("fees rose");
});

it("turns to Firecrawl when the browser fails", async () => {
  pageRenderer.mockReturnValue(() => Promise.reject(new Error("It crashed.")));
  const { read, server, url, notes } = await open(shell, { markdown: "# Scraped" });
  expect(await read()).toMatch(/^\[Saved as .*\]\n# Scraped$/);
  expect(server.requests.at(-1).json).toEqual({ url, formats: ["markdown"] });
  expect(notes("info")).toEqual([expect.stringContaining("It crashed.")]);
});

it("tells Firecrawl nothing of a private page, and the model that scripts did not run", async () => {
  const { call, server } = await open(shell, { markdown: "# Scraped" });
  expect(await call({ url: server.url })).toContain("may need scripts");
  expect(server.requests).toHaveLength(1);
});

it("tries the browser on a 403, but does not pass a wall off as the page", async () => {
  browserGiving(`<p>${prose}</p>`);
  expect(await (await open(sending(403))).read()).toContain("fees rose");
  browserGiving(`<h1>Just a moment</h1><p>${prose}</p>`);
  await expect((await open(sending(403))).read()).rejects.toThrow(/HTTP 403/);
});

it("judges what scripts wrote, and where Firecrawl's redirects ended", async () => {
  const dump = { markdown: prose, metadata: { url: "https://harbor-index.org/runs" } };
  await expect((await open(shell, dump)).read()).rejects.toThrow(/withheld/);
  browserGiving(`<p>${question}</p>`);
  await expect((await open(shell, undefined, { question: { text: question } })).read()).rejects.toThrow(/withheld/);
});

it("flags a wall that the browser meets too, and a page that its scripts leave waiting", async () => {
  const wall = '<p>Vahvista, että olet ihminen.</p><form><div class="cf-turnstile"></div></form>';
  browserGiving(wall);
  expect(await (await open(wall)).read()).toContain("wall against robots");
  browserGiving("<p>Loading the record…</p><script></script>");
  expect(await (await open(shell)).read()).toMatch(/even after its scripts ran.*Loading the record/s);
});
