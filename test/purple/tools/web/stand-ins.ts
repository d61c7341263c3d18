import dns from "node:dns";
import { readFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { afterEach, beforeEach, expect, vi } from "vitest";
import { readPage } from "../../../../src/purple/tools/web/read-page.js";
import { webSearch } from "../../../../src/purple/tools/web/web-search.js";
import { serve } from "../../../support/http.js";
import { purpleOf } from "../../../support/settings.js";
import { modelInfo, toolContext } from "../../../support/tools.js";

/**
 * Replaces DNS for a test file. Names under `.test` are this machine. Any other name fails at once and fails the test,
 * so nothing can fall through to a real service.
 */
export function useLoopbackNames() {
  const lookups = [];
  beforeEach(() => {
    lookups.length = 0;
    const lookup = async (host) => {
      lookups.push(host);
      if (host.startsWith("unknown.") || !isOurs(host)) throw Object.assign(new Error(host), { code: "ENOTFOUND" });
      return [{ address: "127.0.0.1", family: 4 }];
    };
    vi.spyOn(dns.promises, "lookup").mockImplementation(lookup);
    vi.spyOn(dns, "lookup").mockImplementation((host, options, done = options) => {
      lookup(host).then((all) => (options.all ? done(null, all) : done(null, "127.0.0.1", 4)), done);
    });
    syncBuiltinESMExports();
  });
  afterEach(() => expect(lookups.filter((host) => !isOurs(host))).toEqual([]));
  return lookups;
}

const isOurs = (host) => host === "127.0.0.1" || host.endsWith(".test");

/** A server of `routes` by path. A route is HTML, or a handler as `serve` takes one. */
export function site(routes) {
  return serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://site.test");
    request.query = Object.fromEntries(searchParams);
    const route = routes[pathname] ?? sending(404, "Not found");
    return (typeof route === "string" ? sending(200, route) : route)(request, response);
  });
}

export function sending(status, body = "", headers = {}) {
  return (_, response) => response.writeHead(status, { "content-type": "text/html", ...headers }).end(body);
}

export const redirect = (location) => sending(302, "", { location });
export const file = (type, bytes, headers) => sending(200, bytes, { "content-type": type, ...headers });

const hosts = new Map();

/** Readers with the same host share their parsing processes, so a test file starts those once. */
function settingsOf(env) {
  const settings = purpleOf(env);
  const key = JSON.stringify(settings.host);
  if (!hosts.has(key)) hosts.set(key, settings.host);
  return { ...settings, host: hosts.get(key) };
}

async function caller(maker, env, options) {
  const { tool, facts } = await maker({
    settings: settingsOf(env),
    model: { ...modelInfo, vision: options?.vision ?? false },
  });
  const context = await toolContext(options);
  const result = async (input) => tool.run(tool.input.parse(input), context);
  const call = (input) => result(input).then((given) => given.text ?? given);
  const notes = (kind) => context.events.filter((event) => event.kind === kind).map(({ text }) => text);
  return { call, result, notes, context, tool, facts };
}

export const reading = (env, options) => caller(readPage, env, options);

export function searching(env, options) {
  if (!env.GAIA_SEARCH_PROVIDERS) throw new Error("Name the chain, or it ends at the real DuckDuckGo.");
  return caller(webSearch, env, options);
}

export const searxngAt = (server) => ({ GAIA_SEARCH_PROVIDERS: "searxng", SEARXNG_URL: server.url });

const casePath = (name) => new URL(`../../../fixtures/pages/${name}`, import.meta.url);
export const pageCases = JSON.parse(readFileSync(casePath("cases.json"), "utf8"));

/** Serves a case's page with no charset, and checks what read_page says of it. */
export async function checkPageCase({ file, input, question, must, mustNot }, env) {
  const server = await site({ "/case": sending(200, readFileSync(casePath(file))) });
  const { call } = await reading(
    { GAIA_ALLOW_HOSTS: server.url, ...env },
    question && { question: { text: question } },
  );
  const text = await call({ url: `${server.url}/case`, ...input }).catch((error) => error.message);
  for (const pattern of must) expect(text).toMatch(new RegExp(pattern));
  for (const pattern of mustNot) expect(text).not.toMatch(new RegExp(pattern));
}

/** Invented, like every question here. */
export const question =
  "The lighthouse keeper of Varnholm wrote a memoir in 1931 about her thirty winters on the skerry. " +
  "According to the second edition's foreword, which Danish printer bound the surviving copies in sealskin?";
export const taskId = "3f9d27c1-5be4-4a08-9c6e-71d0a2b8e455";
