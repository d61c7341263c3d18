import { UsageError } from "../contract/errors.js";
import type { ProxySettings } from "./host.js";
import type { PurpleSettings } from "./settings.js";
import { type AllowedHost, allowedHost, type ProviderName, providerNames } from "./table/web.js";

/** The setting without which a provider cannot serve. */
export const providerNeeds: Partial<Record<ProviderName, string>> = {
  serper: "SERPER_API_KEY",
  brave: "BRAVE_API_KEY",
  tavily: "TAVILY_API_KEY",
  firecrawl: "FIRECRAWL_API_KEY",
  searxng: "SEARXNG_URL",
};

export const SEARCH_ADVICE = `Set one of ${Object.values(providerNeeds).join(", ")}, or leave web_search out of --tools.`;

export interface KeyedService {
  url: string;
  key: string;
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

export function webSettings(settings: PurpleSettings): WebSettings {
  const { wikipediaUrl, waybackUrl, youtubeUrl, duckduckgoUrl, leakGuard } = settings;
  const sites = { searxngUrl: settings.searxngUrl?.replace(/\/search$/, ""), wikipediaUrl, waybackUrl, youtubeUrl };
  const named = Object.values(sites).flatMap((site) => (site ? [allowedHost.parse(site)] : []));
  const keyed = (key: string | undefined, url: string): KeyedService | undefined => (key ? { key, url } : undefined);
  const services = {
    serper: keyed(settings.serperKey, settings.serperUrl),
    brave: keyed(settings.braveKey, settings.braveUrl),
    tavily: keyed(settings.tavilyKey, settings.tavilyUrl),
    firecrawl: keyed(settings.firecrawlKey, settings.firecrawlUrl),
  };
  return {
    ...sites,
    ...services,
    chain: searchChain(settings.searchProviders, { ...services, searxng: sites.searxngUrl }),
    duckduckgoUrl,
    contact: settings.webContact,
    allowHosts: [...(settings.allowHosts ?? []), ...named],
    proxy: settings.host.proxy,
    leakGuard,
    cache: cacheSettings(settings),
  };
}

function searchChain(
  chosen: ProviderName[] | undefined,
  setUp: Partial<Record<ProviderName, unknown>>,
): ProviderName[] {
  const isMissing = (name: ProviderName): boolean => name in providerNeeds && !setUp[name];
  if (!chosen?.length) return providerNames.filter((name) => !isMissing(name));
  const missing = chosen.find(isMissing);
  if (missing) throw new UsageError(`GAIA_SEARCH_PROVIDERS names ${missing}, so set ${providerNeeds[missing]} too.`);
  return [...new Set(chosen)];
}

function cacheSettings({ webCache, webReplay }: PurpleSettings): WebSettings["cache"] {
  if (webCache) return { folder: webCache, replay: webReplay };
  if (webReplay)
    throw new UsageError("--web-replay needs the folder to serve from: add --web-cache DIR (GAIA_WEB_CACHE).");
  return undefined;
}
