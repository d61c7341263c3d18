import type { Page } from "playwright-core";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import { type Action, actions } from "./actions.js";
import { type ChromiumLease, plainMessage } from "./chromium.js";
import { outline, textOf } from "./outline.js";
import { Refs } from "./refs.js";
import { bringIntoView, type Position, type Screenshot, takeScreenshot } from "./screenshot.js";
import { type PageState, readPage, renderedHtml } from "./snapshot.js";
import { type BrowserRules, checkUrl, LOAD_TIMEOUT_MS, Tabs } from "./tabs.js";

/** A page that has passed the leak guard. */
interface Snapshot extends Omit<PageState, "tree"> {
  url: string;
  /** What happened beside the page since the last snapshot. */
  notes: string[];
  outline: ReturnType<typeof outline>;
}

export type Target = string | Position;

const NO_PAGE = 'No page is open. Use action "open" with a url.';

/** One attempt's browser. Nothing leaves it without passing `look`. */
export class BrowserSession {
  readonly #refs = new Refs();
  #tabs?: Promise<Tabs>;
  /** The tab that the current refs belong to. */
  #shown?: Page;
  #lastShot?: Screenshot & { url: string };
  #closed = false;

  constructor(
    private readonly chromium: ChromiumLease,
    private readonly rules: BrowserRules,
  ) {}

  /** A path is on the site of the open page, as outlines show it. */
  async open(address: string): Promise<void> {
    const base = this.#shown?.url() ?? "";
    const url = address.startsWith("/") && URL.canParse(address, base) ? new URL(address, base).href : address;
    checkUrl(url, this.rules);
    const tabs = await this.#liveTabs();
    const page = await tabs.front();
    const failure = await page.goto(url, { waitUntil: "domcontentloaded" }).then(() => "", plainMessage);
    const isFile = failure.startsWith("Download is starting");
    if (isFile && !this.rules.downloads) throw new GaiaError("That is a file, not a page.");
    if (failure.startsWith("Timeout")) this.#noteTimeout(`Loading ${url.slice(0, 500)}`);
    if (failure.startsWith("Timeout") && page.url() === "about:blank") {
      await page.close();
      throw new GaiaError(`The page did not load within ${LOAD_TIMEOUT_MS / 1000} s.`);
    }
    if (failure.startsWith("net::") && !failure.includes("ERR_ABORTED")) {
      // Chromium's error page arrives after the failure, and would interrupt the next navigation.
      await page.waitForURL(/^chrome-error:/, { timeout: 2000 }).catch(() => {});
    }
    await tabs.settle();
    const leftAsItWas = failure && !isFile && !/^Timeout|interrupted/.test(failure);
    if (leftAsItWas) throw tabs.problems.get(page) ?? new GaiaError(`The page did not load (${failure}).`);
  }

  async act(name: keyof typeof actions, text: string, target?: Target): Promise<void> {
    const tabs = await this.#liveTabs();
    const { on, at, anywhere } = actions[name](text, tabs);
    const page = this.#shown;
    if (!page || page.isClosed()) throw new GaiaError(NO_PAGE);
    const shot = this.#lastShot?.url === page.url() ? this.#lastShot : undefined;
    try {
      if (typeof target === "string") await this.#actOn(page, target, on);
      else if (target && at) await at(page, await bringIntoView(page, target, shot));
      else if (anywhere) await anywhere(page);
      else throw new GaiaError(`${name} needs a ref from the latest result, such as e3.`);
    } catch (error) {
      if (error instanceof GaiaError) throw error;
      if (plainMessage(error).startsWith(`Timeout ${LOAD_TIMEOUT_MS}`)) this.#noteTimeout("An action");
      throw new GaiaError(plainMessage(error));
    }
    await tabs.settle();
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
    const notes = await tabs.takeNotes();
    const page = await tabs.front();
    const url = page.url();
    const enrol = this.#refs.startSnapshot(url);
    this.#shown = page;
    const { tree, ...state } = await readPage(page).catch(async (error: unknown) => {
      await page.close().catch(() => {});
      if (plainMessage(error).includes("Timeout")) this.#noteTimeout(`Reading ${url.slice(0, 500)}`);
      throw new GaiaError(`The page stopped responding and was closed (${plainMessage(error)}).`);
    });
    const problem = tabs.problems.get(page);
    if (problem) throw problem;
    if (url.startsWith("chrome-error:")) throw new GaiaError("The page did not load. Go back, or open another url.");
    if (url === "about:blank" && tabs.count === 1 && notes.length === 0) throw new GaiaError(NO_PAGE);
    const text = [state.title, ...notes, ...state.hints, ...tree.map(textOf)].join("\n");
    this.rules.leaks.checkPage(page.url(), text, this.rules.typed);
    return { ...state, url: page.url(), notes, outline: outline(tree, enrol) };
  }

  /** The page may change while its HTML is waited for, so the guards look at it afterwards. */
  async html(): Promise<{ url: string; html: string }> {
    const html = await renderedHtml(await (await this.#liveTabs()).front());
    return { url: (await this.look()).url, html };
  }

  async screenshot(part?: number): Promise<Screenshot & { notes: string[] }> {
    const { scroll, notes } = await this.look();
    const tabs = await this.#liveTabs();
    const shot = await takeScreenshot(this.#shown as Page, tabs, scroll, part);
    // The page may have changed while it was being drawn.
    const after = await this.look();
    this.#lastShot = { ...shot, url: after.url };
    return { ...shot, notes: [...notes, ...after.notes] };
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

  #noteTimeout(what: string): void {
    this.rules.emit({ type: "note", kind: "browser_timeout", text: `${what} ran into the browser's time limit.` });
  }

  async #actOn(page: Page, ref: string, action: Action["on"]): Promise<void> {
    const control = this.#refs.find(ref);
    // Scripts make things clickable that the accessibility tree shows as plain text.
    const element = control ? page.getByRef(control.target) : page.getByText(ref, { exact: true }).visible();
    // Left to itself, Playwright would wait for a missing element until its time is up.
    const count = await element.count().catch(() => 0);
    if (count > 1)
      throw new GaiaError(`${count} places on the page say "${ref}". Give a ref, or x and y on a screenshot.`);
    if (count === 0)
      throw new GaiaError(`${ref} is not on the page now. To see its refs, such as e3, use action "open" with no url.`);
    if (await element.isDisabled().catch(() => false)) throw new GaiaError(`${ref} is disabled.`);
    await action(element, control, ref).catch((error: unknown) => {
      const isCovered = messageOf(error).includes("intercepts pointer events");
      throw isCovered ? new GaiaError(`Something covers ${ref}. Close the dialog or banner first.`) : error;
    });
  }

  /** After a crash of Chromium, the attempt goes on in a new context. */
  async #liveTabs(): Promise<Tabs> {
    const known = await this.#tabs?.catch(() => undefined);
    if (known?.isOpen && !this.#closed) return known;
    await known?.close();
    if (this.#closed) throw new GaiaError("The browser has been closed.");
    this.#tabs = this.chromium.get().then(({ browser }) => Tabs.open(browser, this.rules));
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
