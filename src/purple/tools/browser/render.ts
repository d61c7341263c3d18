import type { ToolContext } from "../../../core/contract/tool.js";
import { browserSettings } from "../../../core/settings/browser.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { webSettings } from "../../../core/settings/web.js";
import { leakGuard } from "../guards/leak-guard.js";
import { ChromiumLease, withTimeout } from "./chromium.js";

export type RenderPage = (url: string, context: ToolContext) => Promise<{ url: string; html: string }>;

/**
 * Gives a page's HTML after its scripts have run, in a context of its own and under both guards. Undefined where no
 * browser can be used.
 */
export function pageRenderer(given: PurpleSettings): RenderPage | undefined {
  const settings = browserSettings(given);
  if ("off" in settings) return undefined;
  return async (url, context) => {
    const { BrowserSession } = await import("./session.js");
    const lease = await context.workspace.keep(
      settings,
      async () => new ChromiumLease(settings.chromium, given.host),
      (held) => held.release(),
    );
    const leaks = leakGuard(given.leakGuard, context);
    const session = new BrowserSession(lease, { web: webSettings(given), leaks, emit: context.emit, typed: [] });
    const html = () => session.open(url).then(() => session.html());
    return withTimeout(context.signal, html).finally(() => session.close());
  };
}
