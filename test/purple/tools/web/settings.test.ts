import { expect, it } from "vitest";
import { UsageError } from "../../../../src/core/contract/errors.js";
import { webSettings } from "../../../../src/core/settings/web.js";
import { purpleOf } from "../../../support/settings.js";

it("puts the providers that are set up before those that need no key", () => {
  const free = ["duckduckgo", "duckduckgo-html", "wikipedia"];
  expect(webSettings(purpleOf({})).chain).toEqual(free);
  expect(webSettings(purpleOf({ TAVILY_API_KEY: "t", SERPER_API_KEY: "s" })).chain).toEqual([
    "serper",
    "tavily",
    ...free,
  ]);
});

it("takes an explicit chain as it is, and allows the search service's own origin", () => {
  const settings = webSettings(
    purpleOf({ GAIA_SEARCH_PROVIDERS: "SearXNG", SEARXNG_URL: "http://localhost:8080/search" }),
  );
  expect(settings).toMatchObject({ chain: ["searxng"], searxngUrl: "http://localhost:8080", leakGuard: true });
  expect(settings.allowHosts).toEqual([{ host: "localhost", port: 8080 }]);
});

it.each([
  [{ GAIA_SEARCH_PROVIDERS: "bing" }, /takes serper, .* not "bing"/],
  [{ GAIA_SEARCH_PROVIDERS: "brave" }, /set BRAVE_API_KEY/],
  [{ GAIA_ALLOW_HOSTS: "*.corp" }, /no wildcard or range/],
  [{ GAIA_ALLOW_HOSTS: "10.0.0.0/8" }, /no wildcard or range/],
  [{ GAIA_WEB_REPLAY: "1" }, /--web-cache DIR/],
  [{ GAIA_LEAK_GUARD: "maybe" }, /GAIA_LEAK_GUARD must be/],
  [{ SEARXNG_URL: "localhost:8080" }, /SEARXNG_URL must be a URL/],
  [{ SERPER_API_KEY: "“secret”" }, /^SERPER_API_KEY must be one line of ASCII. Paste it again.$/],
])("names what is wrong with %o", (env, message) => {
  expect(() => webSettings(purpleOf(env))).toThrow(message);
  expect(() => webSettings(purpleOf(env))).toThrow(UsageError);
});
