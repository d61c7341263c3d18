import { withAttempt } from "../../../core/attempt/context.js";
import type { Check } from "../../../core/contract/check.js";
import { messageOf } from "../../../core/contract/errors.js";
import { which } from "../../../core/process/which.js";
import type { Host } from "../../../core/settings/host.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import type { ProviderName } from "../../../core/settings/table/web.js";
import { providerNeeds, SEARCH_ADVICE, type WebSettings, webSettings } from "../../../core/settings/web.js";
import { openWebCache } from "./cache.js";
import { searchOnce } from "./search/chain.js";
import type { Provider } from "./search/provider.js";
import { providersOf } from "./search/providers.js";

/** For `gaia doctor`. It sends one query to each provider of the chain, and none under replay. */
export async function checkSearch(given: PurpleSettings): Promise<Check[]> {
  let settings: WebSettings;
  try {
    settings = webSettings(given);
    if (settings.cache?.replay) await openWebCache(settings.cache);
  } catch (error) {
    return [{ name: "search", state: "fail", detail: "A web setting is wrong.", remedy: messageOf(error) }];
  }
  if (settings.cache?.replay)
    return [{ name: "search", state: "ok", detail: `Replayed from ${settings.cache.folder}.` }];

  const probes = await Promise.all([...providersOf(settings)].map(probe));
  return [verdict(probes), ...probes.flatMap(brokenSetting), checkCaptions(given.host)];
}

interface Probe {
  name: ProviderName;
  narrow?: boolean;
  failure?: string;
}

async function probe([name, provider]: [ProviderName, Provider]): Promise<Probe> {
  const searching = withAttempt({}, (context) => searchOnce(provider, { context }));
  return { name, narrow: provider.narrow, failure: await searching.then(() => undefined, messageOf) };
}

function verdict(probes: readonly Probe[]): Check {
  const serving = probes.filter(({ failure }) => !failure);
  const detail = probes.map(({ name, failure }) => `${name}: ${failure ?? "answers."}`).join(" ");
  const warning = (remedy: string): Check => ({ name: "search", state: "warn", detail, remedy });
  if (serving.length === 0) return warning(`No search works. Check the network and HTTPS_PROXY. ${SEARCH_ADVICE}`);
  if (serving.every(({ narrow }) => narrow)) return warning(`Only Wikipedia can be searched. ${SEARCH_ADVICE}`);
  if (!serving.some(({ name }) => providerNeeds[name] || name === "hosted"))
    return warning(`DuckDuckGo may block a long run. ${SEARCH_ADVICE}`);
  return { name: "search", state: "ok", detail };
}

function brokenSetting({ name, failure }: Probe): Check[] {
  if (!providerNeeds[name] || !failure) return [];
  return [{ name: `search: ${name}`, state: "warn", detail: failure, remedy: `Mend or unset ${providerNeeds[name]}.` }];
}

function checkCaptions(host: Host): Check {
  const path = which(host, "yt-dlp");
  if (path && Number.parseInt(process.versions.node, 10) < 22 && !which(host, "deno")) {
    const detail = "yt-dlp needs Node 22 or Deno for YouTube's videos.";
    return { name: "youtube", state: "warn", detail, remedy: "Install Deno, or run gaia on Node 22 or later." };
  }
  if (path) return { name: "youtube", state: "ok", detail: path };
  const detail = "Without yt-dlp, YouTube often withholds captions.";
  return { name: "youtube", state: "warn", detail, remedy: "Install yt-dlp: pipx install 'yt-dlp[default]'" };
}
