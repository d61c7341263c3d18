import type { ToolContext } from "../../../core/contract/tool.js";
import { browserSettings } from "../../../core/settings/browser.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { webSettings } from "../../../core/settings/web.js";
import { leaseChromium } from "./chromium.js";
import { withTimeout } from "./timeout.js";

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
      async () => leaseChromium(settings.chromium, given.host),
      (held) => held.release(),
    );
    const session = new BrowserSession(lease, webSettings(given), context);
    try {
      return await withTimeout(context.signal, () => session.open(url).then(() => session.html()));
    } finally {
      await session.close();
    }
  };
}
