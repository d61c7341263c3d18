import type { ProviderName } from "../../../../core/settings/table/web.js";
import type { KeyedService, WebSettings } from "../../../../core/settings/web.js";
import { openTransport } from "../transport.js";
import { brave } from "./brave.js";
import { duckduckgo } from "./duckduckgo.js";
import { duckduckgoHtml } from "./duckduckgo-html.js";
import { firecrawl } from "./firecrawl.js";
import { hosted } from "./hosted.js";
import { openService, type Provider, type Service } from "./provider.js";
import { searxng } from "./searxng.js";
import { serper } from "./serper.js";
import { tavily } from "./tavily.js";
import { wikipedia } from "./wikipedia.js";

/** The providers of the chain, by name and in its order. */
export function providersOf(settings: WebSettings): Map<string, Provider> {
  const send = openTransport(settings, "trusted");
  const keyed = (provider: (service: Service) => Provider, given?: KeyedService): Provider | undefined =>
    given && provider(openService(send, given.url, given.key));
  const all: Record<ProviderName, Provider | undefined> = {
    serper: keyed(serper, settings.serper),
    brave: keyed(brave, settings.brave),
    tavily: keyed(tavily, settings.tavily),
    firecrawl: keyed(firecrawl, settings.firecrawl),
    searxng: settings.searxngUrl ? searxng(openService(send, settings.searxngUrl)) : undefined,
    hosted: settings.hosted && hosted(settings.hosted, send),
    duckduckgo: duckduckgo(settings),
    "duckduckgo-html": duckduckgoHtml(openService(send, settings.duckduckgoUrl ?? "https://html.duckduckgo.com")),
    wikipedia: wikipedia(openService(send, settings.wikipediaUrl ?? "https://en.wikipedia.org")),
  };
  return new Map(settings.chain.flatMap((name) => (all[name] ? [[name, all[name]]] : [])));
}
