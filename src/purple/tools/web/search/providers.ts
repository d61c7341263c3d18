import type { ProviderName } from "../../../../core/settings/table/web.js";
import type { WebSettings } from "../../../../core/settings/web.js";
import { openTransport } from "../transport.js";
import { brave } from "./brave.js";
import { duckduckgo } from "./duckduckgo.js";
import { duckduckgoHtml } from "./duckduckgo-html.js";
import { firecrawl } from "./firecrawl.js";
import { hosted } from "./hosted.js";
import type { Provider } from "./provider.js";
import { searxng } from "./searxng.js";
import { serper } from "./serper.js";
import { tavily } from "./tavily.js";
import { wikipedia } from "./wikipedia.js";

/** The providers of the chain, by name and in its order. */
export function providersOf(settings: WebSettings): Map<string, Provider> {
  const send = openTransport(settings, "trusted");
  const all: Record<ProviderName, Provider | undefined> = {
    serper: settings.serper && serper(settings.serper, send),
    brave: settings.brave && brave(settings.brave, send),
    tavily: settings.tavily && tavily(settings.tavily, send),
    firecrawl: settings.firecrawl && firecrawl(settings.firecrawl, send),
    searxng: settings.searxngUrl ? searxng(settings.searxngUrl, send) : undefined,
    hosted: settings.hosted && hosted(settings.hosted, send),
    duckduckgo: duckduckgo(settings),
    "duckduckgo-html": duckduckgoHtml(settings.duckduckgoUrl ?? "https://html.duckduckgo.com", send),
    wikipedia: wikipedia(settings, send),
  };
  return new Map(settings.chain.flatMap((name) => (all[name] ? [[name, all[name]]] : [])));
}
