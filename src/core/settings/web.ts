import { resolve } from "node:path";
import { UsageError } from "../contract/errors.js";
import type { Environment } from "./environment.js";
import { listSetting, switchSetting, urlSetting } from "./values.js";

/** In the order of the default chain. `duckduckgo` is duck-duck-scrape. */
export const providerNames = [
  "serper",
  "brave",
  "tavily",
  "firecrawl",
  "searxng",
  "duckduckgo",
  "duckduckgo-html",
  "wikipedia",
] as const;
export type ProviderName = (typeof providerNames)[number];

/** The setting without which a provider cannot serve. */
export const providerNeeds: Partial<Record<ProviderName, string>> = {
  serper: "SERPER_API_KEY",
  brave: "BRAVE_API_KEY",
  tavily: "TAVILY_API_KEY",
  firecrawl: "FIRECRAWL_API_KEY",
  searxng: "SEARXNG_URL",
};

/** A host as `URL.hostname` spells it. Without a port, every port is allowed. */
export interface AllowedHost {
  host: string;
  port?: number;
}

export interface KeyedService {
  url: string;
  key: string;
}

export interface ProxySettings {
  http?: string;
  https?: string;
  /** The entries of NO_PROXY. */
  bypass: string[];
}

export interface WebSettings {
  chain: ProviderName[];
  serper?: KeyedService;
  brave?: KeyedService;
  tavily?: KeyedService;
  firecrawl?: KeyedService;
  searxngUrl?: string;
  /** Each of these stands in for the service's own hosts when it is set. */
  duckduckgoUrl?: string;
  wikipediaUrl?: string;
  waybackUrl?: string;
  youtubeUrl?: string;
  /** An address or URL for the User-Agent. Wikimedia allows twenty times the requests with one. */
  contact?: string;
  /** Private hosts that pages may be read from: the user's, and the sites that the settings themselves name. */
  allowHosts: AllowedHost[];
  proxy: ProxySettings;
  leakGuard: boolean;
  cache?: { folder: string; replay: boolean };
}

export function webSettings(env: Environment): WebSettings {
  const sites = {
    searxngUrl: urlSetting(env, "SEARXNG_URL")?.replace(/\/search$/, ""),
    wikipediaUrl: urlSetting(env, "GAIA_WIKIPEDIA_URL"),
    waybackUrl: urlSetting(env, "GAIA_WAYBACK_URL"),
    youtubeUrl: urlSetting(env, "GAIA_YOUTUBE_URL"),
  };
  const allowed = [...(listSetting(env, "GAIA_ALLOW_HOSTS") ?? []), ...Object.values(sites)];
  return {
    ...sites,
    chain: searchChain(env),
    serper: keyedService(env, "SERPER", "https://google.serper.dev"),
    brave: keyedService(env, "BRAVE", "https://api.search.brave.com"),
    tavily: keyedService(env, "TAVILY", "https://api.tavily.com"),
    firecrawl: keyedService(env, "FIRECRAWL", "https://api.firecrawl.dev"),
    duckduckgoUrl: urlSetting(env, "GAIA_DUCKDUCKGO_URL"),
    contact: headerSetting(env, "GAIA_WEB_CONTACT"),
    allowHosts: allowed.filter((entry) => entry !== undefined).map(parseAllowedHost),
    proxy: proxySettings(env),
    leakGuard: switchSetting(env, "GAIA_LEAK_GUARD") ?? true,
    cache: cacheSettings(env),
  };
}

/** What to tell someone who set Google's retired search keys and nothing that replaces them. */
export function googleKeysAdvice(env: Environment): string | undefined {
  // GOOGLE_API_KEY alone is as likely to be a key for Gemini.
  const engine = ["SEARCH_ENGINE_ID", "GOOGLE_CSE_ID", "GOOGLE_SEARCH_ENGINE_ID"].find((name) => env[name]);
  if (!engine || env.SERPER_API_KEY) return undefined;
  return (
    `${engine} and GOOGLE_API_KEY are not used: Google is retiring its Custom Search API. ` +
    "For Google's results, set SERPER_API_KEY (serper.dev)."
  );
}

function searchChain(env: Environment): ProviderName[] {
  const missing = (name: ProviderName): string | undefined => {
    const need = providerNeeds[name];
    return need && !env[need] ? need : undefined;
  };
  const chosen = listSetting(env, "GAIA_SEARCH_PROVIDERS");
  if (!chosen?.length) return providerNames.filter((name) => !missing(name));
  const names = chosen.map((entry) => {
    const name = providerNames.find((known) => known === entry.toLowerCase().replace("_", "-"));
    if (!name) throw new UsageError(`GAIA_SEARCH_PROVIDERS takes ${providerNames.join(", ")}, not "${entry}".`);
    if (missing(name)) throw new UsageError(`GAIA_SEARCH_PROVIDERS names ${name}, so set ${missing(name)} too.`);
    return name;
  });
  return [...new Set(names)];
}

function keyedService(env: Environment, name: string, defaultUrl: string): KeyedService | undefined {
  const key = headerSetting(env, `${name}_API_KEY`);
  return key ? { key, url: urlSetting(env, `GAIA_${name}_URL`) ?? defaultUrl } : undefined;
}

/** Checked here because the error for a bad header quotes its value, which may be a key. */
function headerSetting(env: Environment, name: string): string | undefined {
  const value = env[name]?.trim();
  if (value && /[^ -~]/.test(value)) throw new UsageError(`${name} must be one line of ASCII. Paste it again.`);
  return value;
}

function parseAllowedHost(entry: string): AllowedHost {
  const isOrigin = /^https?:\/\//i.test(entry);
  const authority = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(entry) ? `[${entry}]` : entry.replace(/\/$/, "");
  const text = isOrigin ? entry : `http://${authority}`;
  if (!URL.canParse(text) || (!isOrigin && /[*/@]/.test(authority))) {
    const shown = entry.replace(/[^/]*@/, "");
    throw new UsageError(`GAIA_ALLOW_HOSTS takes origins or host[:port], with no wildcard or range, not "${shown}".`);
  }
  const url = new URL(text);
  const port = isOrigin ? portOf(url) : /:\d+$/.test(authority) ? Number(url.port || 80) : undefined;
  return { host: url.hostname.replace(/\.$/, ""), port };
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === "https:" ? 443 : 80));
}

function proxySettings(env: Environment): ProxySettings {
  const proxy = (name: string): string | undefined => {
    const value = (env[name] ?? env[name.toLowerCase()])?.trim();
    return value && !value.includes("://") ? `http://${value}` : value;
  };
  const http = proxy("HTTP_PROXY");
  const bypass = listSetting(env, "NO_PROXY") ?? listSetting(env, "no_proxy") ?? [];
  return { http, https: proxy("HTTPS_PROXY") ?? http, bypass };
}

function cacheSettings(env: Environment): WebSettings["cache"] {
  const replay = switchSetting(env, "GAIA_WEB_REPLAY") ?? false;
  if (env.GAIA_WEB_CACHE) return { folder: resolve(env.GAIA_WEB_CACHE), replay };
  if (replay)
    throw new UsageError("--web-replay needs the folder to serve from: add --web-cache DIR (GAIA_WEB_CACHE).");
  return undefined;
}
