import { UsageError } from "../contract/errors.js";
import type { Prices } from "../contract/prices.js";
import type { ProxySettings } from "./host.js";
import { isGeminiApi, modelSettings, providerAt } from "./model.js";
import type { PurpleSettings } from "./settings.js";
import { plainModelSettings } from "./side-models.js";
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

export interface HostedSearch {
  provider: "openai" | "anthropic" | "gemini";
  /** Those that reach the model that searches. */
  settings: PurpleSettings;
  options: { prices: Prices | undefined; priceSetting?: string };
}

export interface WebSettings {
  chain: ProviderName[];
  serper?: KeyedService;
  brave?: KeyedService;
  tavily?: KeyedService;
  firecrawl?: KeyedService;
  searxngUrl?: string;
  hosted?: HostedSearch;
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
  const hosted = hostedSearch(settings, [...Object.values(services), sites.searxngUrl].some(Boolean));
  return {
    ...sites,
    ...services,
    hosted,
    chain: searchChain(settings.searchProviders, { ...services, hosted, searxng: sites.searxngUrl }),
    duckduckgoUrl,
    contact: settings.webContact,
    allowHosts: [...(settings.allowHosts ?? []), ...named],
    proxy: settings.host.proxy,
    leakGuard,
    cache: cacheSettings(settings),
  };
}

/** Unless it is asked for, only a provider's own address gets a search, and only where no search service is set up. */
function hostedSearch(main: PurpleSettings, hasService: boolean): HostedSearch | undefined {
  const { searchProviders, searchModel, searchPrices } = main;
  const isAsked = searchProviders?.length ? searchProviders.includes("hosted") : searchModel !== undefined;
  if (!isAsked && (hasService || searchProviders?.length)) return undefined;
  const settings = plainModelSettings(main, { model: searchModel ?? main.model });
  const { baseUrl, api, apiKey } = modelSettings(settings);
  const byFormat = ({ responses: "openai", anthropic: "anthropic", chat: undefined } as const)[api];
  const owner = baseUrl && providerAt(baseUrl);
  const provider = baseUrl && (isGeminiApi(baseUrl) ? "gemini" : owner === "openai" ? owner : byFormat);
  if (isAsked && !provider)
    throw new UsageError(
      "A hosted search needs a model of OpenAI, Anthropic or Gemini. Name one in GAIA_SEARCH_MODEL, and set its key.",
    );
  if (!provider || !(isAsked || (owner === provider && apiKey))) return undefined;
  const prices = searchPrices ?? settings.prices;
  return { provider, settings, options: { prices, ...(searchModel && { priceSetting: "GAIA_SEARCH_PRICES" }) } };
}

function searchChain(
  chosen: ProviderName[] | undefined,
  setUp: Partial<Record<ProviderName, unknown>>,
): ProviderName[] {
  const isMissing = (name: ProviderName): boolean => name in setUp && !setUp[name];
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
