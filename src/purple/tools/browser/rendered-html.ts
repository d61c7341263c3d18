import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";

const POLL_MS = 250;
/** How long a page that is blank or says that it is loading may take to show its content. */
const PATIENCE_MS = 6000;
const MAX_WAITING_CHARS = 1500;
const WAITING =
  /^\s*$|^\W*(loading|please wait|fetching|just a moment|checking|verifying|lädt|chargement|cargando)\b/im;

const MAIN_TEXT = `(() => {
  const textOf = (root) => [...root.querySelectorAll("*")].map(({ shadowRoot }) => shadowRoot?.textContent ?? "").join("");
  const main = document.querySelector("main, [role=main]") ?? document.body;
  return document.querySelector("[aria-busy=true]") || !main ? "" : (main.innerText + textOf(main)).trim().replace(/\\n\\s+/g, "\\n");
})()`;

/** Open shadow roots are written as declarative ones, which `page.content()` would leave out. */
const HTML = `(() => {
  const shadowRoots = [];
  for (const roots = [document]; roots.length > 0; ) {
    for (const { shadowRoot } of roots.pop().querySelectorAll("*")) {
      if (shadowRoot) shadowRoots.push(shadowRoot), roots.push(shadowRoot);
    }
  }
  const root = document.documentElement;
  return "<!doctype html><html>" + (root.getHTML?.({ shadowRoots }) ?? root.innerHTML) + "</html>";
})()`;

/** The page's HTML once it has stopped saying that its content is on the way. */
export async function renderedHtml(page: Page): Promise<string> {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline && !page.isClosed(); ) {
    // A challenge that is passed navigates away under the call.
    const text = String(await page.evaluate(MAIN_TEXT).catch(() => ""));
    if (text.length > MAX_WAITING_CHARS || !WAITING.test(text)) break;
    await sleep(POLL_MS);
  }
  return String(await page.evaluate(HTML));
}
