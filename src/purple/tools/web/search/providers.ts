import type { ProviderName } from "../../../../core/settings/table/web.js";
import { providerNeeds, type WebSettings } from "../../../../core/settings/web.js";
import { openTransport } from "../transport.js";
import { brave } from "./brave.js";
import { duckduckgo, duckduckgoHtml } from "./duckduckgo.js";
import { firecrawl } from "./firecrawl.js";
import { hosted } from "./hosted.js";
import { openService, type Provider, type ProviderMaker, type Service } from "./provider.js";
import { searxng } from "./searxng.js";
import { serper } from "./serper.js";
import { tavily } from "./tavily.js";
import { wikipedia } from "./wikipedia.js";

export function providersOf(settings: WebSettings): Map<ProviderName, Provider> {
  const send = openTransport(settings, "trusted");
  const keyed = (make: ProviderMaker, name: "serper" | "brave" | "tavily" | "firecrawl"): Provider | undefined =>
    settings[name] && make(openService(send, settings[name], providerNeeds[name]));
  const at = (url: string): Service => openService(send, { url });
  const all: Record<ProviderName, Provider | undefined> = {
    serper: keyed(serper, "serper"),
    brave: keyed(brave, "brave"),
    tavily: keyed(tavily, "tavily"),
    firecrawl: keyed(firecrawl, "firecrawl"),
    searxng: settings.searxngUrl ? searxng(at(settings.searxngUrl)) : undefined,
    hosted: settings.hosted && hosted(settings.hosted, send),
    duckduckgo: duckduckgo(settings),
    "duckduckgo-html": duckduckgoHtml(at(settings.duckduckgoUrl ?? "https://html.duckduckgo.com")),
    wikipedia: wikipedia(at(settings.wikipediaUrl ?? "https://en.wikipedia.org")),
  };
  return new Map(settings.chain.flatMap((name) => (all[name] ? [[name, all[name]]] : [])));
}
