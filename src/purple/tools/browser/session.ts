import type { Locator, Page } from "playwright-core";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { Emit } from "../../../core/contract/trace.js";
import { checkReachable, NotInReplay } from "../guards/proxy.js";
import { type ChromiumLease, plainMessage } from "./chromium.js";
import { CONTROL_TIMEOUT_MS, choose, click, pressKeys, replaceText, turnWheel } from "./controls.js";
import { type Control, outline, textOf } from "./outline.js";
import { type Direction, scrollBy } from "./page-scripts.js";
import { Refs } from "./refs.js";
import {
  bringIntoView,
  type PageState,
  type Position,
  readPage,
  renderedHtml,
  rootOf,
  type Screenshot,
  takeScreenshot,
} from "./snapshot.js";
import { type BrowserRules, LOAD_TIMEOUT_MS, Tabs } from "./tabs.js";

/** A page that has passed the leak guard. */
interface Snapshot extends Omit<PageState, "tree"> {
  url: string;
  /** What happened beside the page since the last snapshot. */
  notes: string[];
  outline: ReturnType<typeof outline>;
}

/** A control's ref or name, or a place on the latest screenshot. */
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
    private readonly emit: Emit,
  ) {}

  /** A path is on the site of the open page, as outlines show it. */
  async open(address: string): Promise<void> {
    const base = this.#shown?.url() ?? "";
    const url = address.startsWith("/") && URL.canParse(address, base) ? new URL(address, base).href : address;
    this.#checkUrl(url);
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

  async click(target: Target): Promise<void> {
    if (typeof target !== "string") return this.#actAt(target, (page, { x, y }) => page.mouse.click(x, y));
    await this.#actOn(target, async (element, control) => {
      if (control?.url?.match(/^(?!https?:|javascript:|blob:|data:)[a-z][a-z+.-]*:/i)) this.#checkUrl(control.url);
      await click(element);
    });
  }

  async hover(target: Target): Promise<void> {
    if (typeof target !== "string") return this.#actAt(target, (page, { x, y }) => page.mouse.move(x, y));
    await this.#actOn(target, (element) => element.hover({ timeout: CONTROL_TIMEOUT_MS }));
  }

  /** Replaces a field's text. A final line break presses Enter. */
  async type(target: Target, text: string): Promise<void> {
    const value = text.replace(/(\r?\n|\\n)$/, "");
    this.rules.typed.push(value);
    if (typeof target !== "string") {
      return this.#actAt(target, async ({ mouse, keyboard }, { x, y }) => {
        await mouse.click(x, y);
        await keyboard.press("ControlOrMeta+a");
        await keyboard.type(value === text ? value : `${value}\n`);
      });
    }
    await this.#actOn(target, async (element, control) => {
      if (control?.options.length) return choose(element, control, value);
      if (/^(link|button)$/.test(control?.role ?? ""))
        throw new GaiaError(`${target} takes no text. Click it instead.`);
      await replaceText(element, value);
      if (value !== text) await element.page().keyboard.press("Enter");
    });
  }

  async select(ref: string, option: string): Promise<void> {
    await this.#actOn(ref, async (element, control) => {
      if (!control?.options.length) throw new GaiaError(`${ref} is no drop-down list. Use click or type on it.`);
      await choose(element, control, option);
    });
  }

  /** Without a ref, the keys go to whatever has the focus. */
  async press(keys: string, ref?: string): Promise<void> {
    if (!ref) return this.#act((page) => pressKeys(page.keyboard, keys));
    await this.#actOn(ref, (element) => element.focus().then(() => pressKeys(element.page().keyboard, keys)));
  }

  /** Scrolls the pane or frame that holds the target, or else the page. */
  async scroll(direction: Direction, target?: Target): Promise<void> {
    const tabs = await this.#liveTabs();
    const moveAround = async (element: Locator): Promise<void> => {
      if (!(await element.evaluate(scrollBy, direction)).moved) tabs.note(`It scrolls no further (${direction}).`);
    };
    if (!target) return this.#act((page) => moveAround(rootOf(page)));
    if (typeof target === "string") return this.#actOn(target, moveAround);
    await this.#actAt(target, async (page, { x, y }) => {
      const element = await page.evaluateHandle(`document.elementFromPoint(${x}, ${y})`);
      if ((await element.evaluate(scrollBy, direction)).moved) return;
      // Maps and slide shows listen to the wheel, and have nothing that scrolls.
      await turnWheel(page.mouse, { x, y }, direction);
      tabs.note(`Nothing there scrolls further (${direction}), so the mouse wheel was turned over it.`);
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
    const notes = await tabs.takeNotes();
    const page = await tabs.front();
    const url = page.url();
    const enrol = this.#refs.startSnapshot(url);
    this.#shown = page;
    const { tree, ...state } = await readPage(page).catch((error: unknown) => {
      if (messageOf(error).includes("Timeout")) this.#noteTimeout(`Reading ${url.slice(0, 500)}`);
      throw error;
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

  #checkUrl(url: string): void {
    try {
      this.rules.leaks.checkUrl(url);
      checkReachable(url, this.rules.web);
    } catch (error) {
      if (error instanceof NotInReplay) this.emit({ type: "note", kind: "cache_miss", text: url.slice(0, 500) });
      throw error;
    }
  }

  #noteTimeout(what: string): void {
    this.emit({ type: "note", kind: "browser_timeout", text: `${what} ran into the browser's time limit.` });
  }

  async #act(action: (page: Page) => Promise<void>): Promise<void> {
    const tabs = await this.#liveTabs();
    const page = this.#shown;
    if (!page || page.isClosed()) throw new GaiaError(NO_PAGE);
    await action(page).catch((error: unknown) => {
      if (error instanceof GaiaError) throw error;
      if (plainMessage(error).startsWith(`Timeout ${LOAD_TIMEOUT_MS}`)) this.#noteTimeout("An action");
      throw new GaiaError(plainMessage(error));
    });
    await tabs.settle();
  }

  #actAt(position: Position, action: (page: Page, inWindow: Position) => Promise<void>): Promise<void> {
    return this.#act(async (page) => {
      const shot = this.#lastShot?.url === page.url() ? this.#lastShot : undefined;
      await action(page, await bringIntoView(page, position, shot));
    });
  }

  #actOn(ref: string, action: (element: Locator, control: Control | undefined) => Promise<void>): Promise<void> {
    return this.#act(async (page) => {
      const control = this.#refs.find(ref);
      // Scripts make things clickable that the accessibility tree shows as plain text.
      const element = control ? page.getByRef(control.target) : page.getByText(ref, { exact: true }).visible();
      // Left to itself, Playwright would wait for a missing element until its time is up.
      const count = await element.count().catch(() => 0);
      if (count > 1)
        throw new GaiaError(`${count} places on the page say "${ref}". Give a ref, or x and y on a screenshot.`);
      if (count === 0) {
        throw new GaiaError(
          `${ref} is not on the page now. To see its refs, such as e3, use action "open" with no url.`,
        );
      }
      if (await element.isDisabled().catch(() => false)) throw new GaiaError(`${ref} is disabled.`);
      await action(element, control).catch((error: unknown) => {
        const isCovered = messageOf(error).includes("intercepts pointer events");
        throw isCovered ? new GaiaError(`Something covers ${ref}. Close the dialog or banner first.`) : error;
      });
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
