import type { Locator, Page } from "playwright-core";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { ToolContext } from "../../../core/contract/tool.js";
import type { WebSettings } from "../../../core/settings/web.js";
import { type LeakGuard, leakGuard } from "../web/leak-guard.js";
import { type ChromiumLease, plainMessage } from "./chromium.js";
import { type AriaNode, type Control, outline, textOf } from "./outline.js";
import { checkReachable, NotInReplay } from "./proxy.js";
import { Refs } from "./refs.js";
import { downloadAdvice, loadMs, Tabs, viewport } from "./tabs.js";

/** A page that has passed the leak guard. */
export interface Snapshot {
  url: string;
  title: string;
  notes: string[];
  outline: string;
}

export interface Screenshot {
  bytes: Uint8Array;
  parts: number;
}

const reachMs = 10_000;
const shotHeight = 1400;

/** One attempt's browser. Nothing leaves it without passing `look`. */
export class BrowserSession {
  readonly #refs = new Refs();
  readonly #typed: string[] = [];
  readonly #leaks: LeakGuard;
  #tabs?: Promise<Tabs>;
  /** The tab that the current refs belong to. */
  #shown?: Page;
  #closed = false;

  constructor(
    private readonly chromium: ChromiumLease,
    private readonly settings: WebSettings,
    private readonly context: Pick<ToolContext, "question" | "emit">,
  ) {
    this.#leaks = leakGuard(settings.leakGuard, context);
  }

  async open(url: string): Promise<void> {
    this.#checkUrl(url);
    const tabs = await this.#liveTabs();
    const page = await tabs.front();
    const failure = await page.goto(url, { waitUntil: "domcontentloaded" }).then(() => "", plainMessage);
    if (failure.startsWith("Download is starting")) throw new GaiaError(downloadAdvice(url));
    if (failure.startsWith("Timeout") && page.url() === "about:blank") {
      await page.close();
      throw new GaiaError(`The page did not load within ${loadMs / 1000} s.`);
    }
    if (failure.startsWith("net::") && !failure.includes("ERR_ABORTED")) {
      // Chromium's error page arrives after the failure, and would interrupt the next navigation.
      await page.waitForURL(/^chrome-error:/, { timeout: 2000 }).catch(() => {});
    }
    await tabs.settle();
    const leftAsItWas = failure && !/^Timeout|interrupted/.test(failure);
    if (leftAsItWas) throw tabs.problemOf(page) ?? new GaiaError(`The page did not load (${failure}).`);
  }

  async click(ref: string): Promise<void> {
    await this.#act(ref, async (target, control) => {
      if (control?.url?.match(/^(?!https?:|javascript:|blob:)[a-z][a-z+.-]*:/i)) this.#checkUrl(control.url);
      // The real click also waits for the page that it leads to, which deserves longer.
      await target.click({ trial: true, timeout: reachMs });
      await target.click();
    });
  }

  /** Replaces a field's text. A final line break presses Enter. */
  async type(ref: string, text: string): Promise<void> {
    const value = text.replace(/(\r?\n|\\n)$/, "");
    this.#typed.push(value);
    await this.#act(ref, async (target, control) => {
      if (control?.options.length) return choose(target, control, value);
      if (/^(link|button)$/.test(control?.role ?? "")) throw new GaiaError(`${ref} takes no text. Click it instead.`);
      await target.fill(value, { timeout: reachMs });
      if (value !== text) await target.press("Enter");
    });
  }

  async select(ref: string, option: string): Promise<void> {
    await this.#act(ref, async (target, control) => {
      if (!control?.options.length) throw new GaiaError(`${ref} is no drop-down list. Use click or type on it.`);
      await choose(target, control, option);
    });
  }

  async back(): Promise<void> {
    const tabs = await this.#liveTabs();
    const page = await tabs.front();
    if (await hasEarlierPage(page)) await page.goBack({ waitUntil: "commit" }).catch(() => {});
    else if (tabs.count > 1) await page.close();
    else throw new GaiaError("There is no earlier page. Open a url instead.");
    await tabs.settle();
  }

  async look(): Promise<Snapshot> {
    const tabs = await this.#liveTabs();
    const page = await tabs.front();
    const url = page.url();
    const enrol = this.#refs.startSnapshot(url);
    const notes = tabs.takeNotes();
    this.#shown = page;
    const { tree, title, mediaType } = await readPage(page);
    const problem = tabs.problemOf(page);
    if (problem) throw problem;
    if (url.startsWith("chrome-error:")) throw new GaiaError("The page did not load. Go back, or open another url.");
    if (url === "about:blank" && tabs.count === 1)
      throw new GaiaError('No page is open. Use action "open" with a url.');
    this.#leaks.checkPage(page.url(), [title, ...notes, ...tree.map(textOf)].join("\n"), this.#typed);
    if (mediaType === "application/pdf") throw new GaiaError(downloadAdvice(url));
    return { url: page.url(), title, notes, outline: outline(tree, enrol) };
  }

  /** `read` may wait for the page, so the guards look at it afterwards. */
  async html(read = (page: Page): Promise<string> => page.content()): Promise<{ url: string; html: string }> {
    const html = await read(await (await this.#liveTabs()).front());
    return { url: (await this.look()).url, html };
  }

  /** `part` counts slices of the page from the top, from 1. */
  async screenshot(part: number): Promise<Screenshot> {
    await this.look();
    const page = this.#shown as Page;
    const height = Math.max(Number(await page.evaluate("document.documentElement.scrollHeight")), viewport.height);
    const parts = Math.ceil(height / shotHeight);
    if (part > parts) throw new GaiaError(`The page ends at page=${parts}.`);
    const y = (part - 1) * shotHeight;
    const clip = { x: 0, y, width: viewport.width, height: Math.min(shotHeight, height - y) };
    const bytes = await page.screenshot({ fullPage: true, clip });
    // The page may have changed while it was being drawn.
    await this.look();
    return { bytes, parts };
  }

  /** Drops the tabs and their cookies. The next call starts afresh. */
  async reset(): Promise<void> {
    const tabs = this.#tabs;
    this.#tabs = undefined;
    await tabs?.then((open) => open.close()).catch(() => {});
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.reset();
  }

  #checkUrl(url: string): void {
    try {
      this.#leaks.checkUrl(url);
      checkReachable(url, this.settings);
    } catch (error) {
      if (error instanceof NotInReplay)
        this.context.emit({ type: "note", kind: "cache_miss", text: url.slice(0, 500) });
      throw error;
    }
  }

  async #act(ref: string, action: (target: Locator, control: Control | undefined) => Promise<void>): Promise<void> {
    const tabs = await this.#liveTabs();
    const page = this.#shown;
    if (!page || page.isClosed()) throw new GaiaError('No page is open. Use action "open" with a url.');
    const control = this.#refs.find(ref);
    // Scripts make things clickable that the accessibility tree shows as plain text.
    const target = control ? page.getByRef(control.target) : page.getByText(ref, { exact: true }).visible();
    // Left to itself, Playwright would wait for a missing element until its time is up.
    if ((await target.count().catch(() => 0)) !== 1) {
      throw new GaiaError(`${ref} is not on the page now. To see its refs, use action "open" with no url.`);
    }
    if (await target.isDisabled().catch(() => false)) throw new GaiaError(`${ref} is disabled.`);
    await action(target, control).catch((error: unknown) => {
      if (error instanceof GaiaError) throw error;
      const isCovered = messageOf(error).includes("intercepts pointer events");
      throw new GaiaError(
        isCovered ? `Something covers ${ref}. Close the dialog or banner first.` : plainMessage(error),
      );
    });
    await tabs.settle();
  }

  /** After a crash of Chromium, the attempt goes on in a new context. */
  async #liveTabs(): Promise<Tabs> {
    const known = await this.#tabs?.catch(() => undefined);
    if (known?.isOpen && !this.#closed) return known;
    await known?.close();
    if (this.#closed) throw new GaiaError("The browser has been closed.");
    this.#tabs = this.chromium.get().then(({ browser }) => Tabs.open(browser, this.settings, this.#leaks));
    return this.#tabs;
  }
}

/** A tab's history starts with a blank page. Stepping onto it would lose the open page and what was typed there. */
async function hasEarlierPage(page: Page): Promise<boolean> {
  const devTools = await page.context().newCDPSession(page);
  try {
    const { entries, currentIndex } = await devTools.send("Page.getNavigationHistory");
    return (entries[currentIndex - 1]?.url ?? "about:blank") !== "about:blank";
  } finally {
    await devTools.detach().catch(() => {});
  }
}

async function choose(target: Locator, { options }: Control, wanted: string): Promise<void> {
  const word = wanted.trim().toLowerCase();
  const partial = options.filter((option) => option.toLowerCase().includes(word));
  const label = partial.length === 1 ? partial[0] : partial.find((option) => option.toLowerCase() === word);
  if (label === undefined) {
    const choices = (partial.length > 0 ? partial : options).slice(0, 40).join(" | ");
    throw new GaiaError(`Put one of these options in text: ${choices}`);
  }
  await target.selectOption({ label }, { timeout: reachMs });
}

async function readPage(page: Page): Promise<{ tree: AriaNode[]; title: string; mediaType: unknown }> {
  const read = async (): ReturnType<typeof readPage> => ({
    tree: (await page.ariaSnapshotJSON({ mode: "ai" })) as AriaNode[],
    title: await page.title(),
    mediaType: await page.evaluate("document.contentType"),
  });
  try {
    // A page can navigate between two of these calls.
    return await read().catch((error: unknown) =>
      /Timeout/.test(plainMessage(error)) ? Promise.reject(error) : read(),
    );
  } catch (error) {
    await page.close().catch(() => {});
    throw new GaiaError(`The page stopped responding and was closed (${plainMessage(error)}).`);
  }
}
