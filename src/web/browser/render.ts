import { browserSettings } from "../../config/browser.js";
import type { Environment } from "../../config/environment.js";
import { webSettings } from "../../config/web.js";
import type { ToolContext } from "../../contract/tool.js";
import { leaseChromium } from "./chromium.js";
import { patiently } from "./patience.js";

export type RenderPage = (url: string, context: ToolContext) => Promise<{ url: string; html: string }>;

/**
 * Gives a page's HTML after its scripts have run, in a context of its own and under both guards. Undefined where no
 * browser can be used.
 */
export function pageRenderer(env: Environment): RenderPage | undefined {
  const settings = browserSettings(env);
  if ("off" in settings) return undefined;
  return async (url, context) => {
    const { BrowserSession } = await import("./session.js");
    const lease = await context.workspace.keep(
      settings,
      async () => leaseChromium(settings.chromium, env),
      (held) => held.release(),
    );
    const session = new BrowserSession(lease, webSettings(env), context);
    try {
      return await patiently(context.signal, () => session.open(url).then(() => session.html()));
    } finally {
      await session.close();
    }
  };
}
