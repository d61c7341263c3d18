import { z } from "zod";
import { headerValue, list, onOff, text, url, valueType } from "../values.js";
import { apiKey, ownedBy, pricesRow } from "./row.js";

/** In the order of the default chain. `hosted` is a model provider's own search, and `duckduckgo` is duck-duck-scrape. */
export const providerNames = [
  "serper",
  "brave",
  "tavily",
  "firecrawl",
  "searxng",
  "hosted",
  "duckduckgo",
  "duckduckgo-html",
  "wikipedia",
] as const;
export type ProviderName = (typeof providerNames)[number];

const provider = valueType(
  (given) => providerNames.find((name) => name === given.toLowerCase().replace("_", "-")),
  (given) => `takes ${providerNames.join(", ")}, not "${given}".`,
);

/** A host as `URL.hostname` spells it. Without a port, every port is allowed. */
export interface AllowedHost {
  host: string;
  port?: number;
}

export const allowedHost = valueType(
  (entry): AllowedHost | undefined => {
    const isOrigin = /^https?:\/\//i.test(entry);
    const authority = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(entry) ? `[${entry}]` : entry.replace(/\/$/, "");
    const address = isOrigin ? entry : `http://${authority}`;
    if (!URL.canParse(address) || (!isOrigin && /[*/@]/.test(authority))) return undefined;
    const parsed = new URL(address);
    const port = isOrigin || /:\d+$/.test(authority) ? portOf(parsed) : undefined;
    return { host: parsed.hostname.replace(/\.$/, ""), port };
  },
  (entry) => `takes origins or host[:port], with no wildcard or range, not "${entry.replace(/[^/]*@/, "")}".`,
);

export function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === "https:" ? 443 : 80));
}

export const webRows = ownedBy("purple", {
  serperKey: { ...apiKey("SERPER_API_KEY", "for Google's results"), common: true },
  braveKey: { ...apiKey("BRAVE_API_KEY", "for Brave's search"), common: true },
  tavilyKey: { ...apiKey("TAVILY_API_KEY", "for Tavily's search"), common: true },
  firecrawlKey: { ...apiKey("FIRECRAWL_API_KEY", "for Firecrawl's search and page rendering"), common: true },
  searxngUrl: { variable: "SEARXNG_URL", type: url, help: "a SearXNG server with JSON enabled", common: true },
  searchProviders: {
    variable: "GAIA_SEARCH_PROVIDERS",
    type: list.pipe(z.array(provider)),
    example: "serper,duckduckgo,wikipedia",
    help: "the providers to try, in order, if not all that are set up",
    recorded: "require",
  },
  searchModel: {
    variable: "GAIA_SEARCH_MODEL",
    type: text,
    help: "the model that runs a hosted search, if not the main one",
    recorded: "restore",
  },
  searchPrices: pricesRow("GAIA_SEARCH_PRICES"),
  webContact: {
    variable: "GAIA_WEB_CONTACT",
    type: headerValue,
    help: "an email address or URL for the User-Agent; Wikipedia allows twenty times the requests with one",
  },
  allowHosts: {
    variable: "GAIA_ALLOW_HOSTS",
    type: list.pipe(z.array(allowedHost)),
    example: "http://127.0.0.1:5001",
    help: "private or loopback origins that the agent may read",
  },
  leakGuard: {
    variable: "GAIA_LEAK_GUARD",
    type: onOff,
    default: "on",
    help: "withhold pages that give answers away",
    recorded: "restore",
  },
  webCache: {
    variable: "GAIA_WEB_CACHE",
    flag: "--web-cache <dir>",
    type: text,
    help: "keep every search and page here",
    path: true,
    recorded: "restore",
  },
  webReplay: {
    variable: "GAIA_WEB_REPLAY",
    flag: "--web-replay",
    type: onOff,
    default: "off",
    help: "serve the web only from --web-cache",
    recorded: "restore",
  },
  chromium: { variable: "GAIA_CHROMIUM", type: text, help: "Chromium's or Chrome's path, or off" },
  serperUrl: { variable: "GAIA_SERPER_URL", type: url, default: "https://google.serper.dev", help: "Serper's address" },
  braveUrl: { variable: "GAIA_BRAVE_URL", type: url, default: "https://api.search.brave.com", help: "Brave's address" },
  tavilyUrl: { variable: "GAIA_TAVILY_URL", type: url, default: "https://api.tavily.com", help: "Tavily's address" },
  firecrawlUrl: {
    variable: "GAIA_FIRECRAWL_URL",
    type: url,
    default: "https://api.firecrawl.dev",
    help: "Firecrawl's address",
  },
  duckduckgoUrl: { variable: "GAIA_DUCKDUCKGO_URL", type: url, help: "another address for DuckDuckGo" },
  wikipediaUrl: { variable: "GAIA_WIKIPEDIA_URL", type: url, help: "another address for Wikipedia" },
  waybackUrl: { variable: "GAIA_WAYBACK_URL", type: url, help: "another address for the Wayback Machine" },
  youtubeUrl: { variable: "GAIA_YOUTUBE_URL", type: url, help: "another address for YouTube" },
});
