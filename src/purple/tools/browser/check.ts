import type { Check } from "../../../core/contract/check.js";
import { browserSettings } from "../../../core/settings/browser.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { ChromiumLease, plainMessage } from "./chromium.js";

const name = "browser";

export async function checkBrowser(given: PurpleSettings): Promise<Check[]> {
  const settings = browserSettings(given);
  if ("off" in settings) return [{ name, state: "warn", detail: settings.off, remedy: settings.remedy }];
  const lease = new ChromiumLease(settings.chromium, given.host);
  try {
    const { browser, sandboxed } = await lease.get();
    const page = await browser.newPage();
    await page.setContent("<button>Ready</button>");
    await page.ariaSnapshotJSON({ mode: "ai" });
    await page.close();
    const detail = `Chromium ${browser.version()} at ${settings.chromium}`;
    if (sandboxed) return [{ name, state: "ok", detail }];
    const remedy = "To isolate hostile pages, run as a user other than root, where user namespaces are allowed.";
    return [{ name, state: "warn", detail: `${detail} works, but without its own sandbox.`, remedy }];
  } catch (error) {
    const remedy = "Reinstall Chromium, or set GAIA_CHROMIUM to another copy of Chromium or Chrome.";
    return [{ name, state: "warn", detail: plainMessage(error), remedy }];
  } finally {
    await lease.release();
  }
}
