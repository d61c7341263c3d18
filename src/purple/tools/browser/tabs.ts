import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserContext, Page, Request } from "playwright-core";
import { GaiaError } from "../../../core/contract/errors.js";
import type { WebSettings } from "../../../core/settings/web.js";
import { type LeakGuard, LeakWithheld } from "../web/leak-guard.js";
import { type GuardProxy, startGuardProxy } from "./proxy.js";

export const viewport = { width: 1280, height: 900 };
export const loadMs = 30_000;
const quietMs = 200;
/** Pages that poll never go quiet. */
const settleMs = 5000;
const mostTabs = 6;
const awaitedTypes = /^(document|script|xhr|fetch)$/;

/** One isolated browser context, with both guards on all that it loads. */
export class Tabs {
  readonly #loading = new Set<Request>();
  #lastActivity = 0;
  /** Why a tab's current document must not be shown. */
  readonly #problems = new WeakMap<Page, Error>();
  #notes: string[] = [];

  private constructor(
    private readonly context: BrowserContext,
    private readonly proxy: GuardProxy,
    private readonly leaks: LeakGuard,
  ) {}

  static async open(browser: Browser, settings: WebSettings, leaks: LeakGuard): Promise<Tabs> {
    const proxy = await startGuardProxy(settings);
    try {
      const context = await browser.newContext({
        // Without this rule, Chromium reaches loopback directly.
        proxy: { server: proxy.url, bypass: "<-loopback>" },
        serviceWorkers: "block",
        acceptDownloads: false,
        viewport,
        locale: "en-US",
      });
      const tabs = new Tabs(context, proxy, leaks);
      await tabs.#watch();
      return tabs;
    } catch (error) {
      await proxy.close();
      throw error;
    }
  }

  get isOpen(): boolean {
    return this.context.browser()?.isConnected() ?? false;
  }

  /** The newest tab, since a link that opens one is meant to be followed. */
  async front(): Promise<Page> {
    return this.context.pages().at(-1) ?? this.context.newPage();
  }

  get count(): number {
    return this.context.pages().length;
  }

  problemOf(page: Page): Error | undefined {
    return this.#problems.get(page);
  }

  /** What happened beside the page since the last call: dialogs and downloads. */
  takeNotes(): string[] {
    return this.#notes.splice(0).slice(0, 3);
  }

  /** Waits until what an action set off has loaded. */
  async settle(): Promise<void> {
    const started = performance.now();
    const busy = (): boolean => {
      const now = performance.now();
      const limit = [...this.#loading].some((request) => this.#tabLoadedBy(request)) ? loadMs : settleMs;
      const active = this.#loading.size > 0 || now - Math.max(started, this.#lastActivity) < quietMs;
      return active && now - started < limit && this.isOpen;
    };
    while (busy()) await sleep(25);
    // A request that hangs is waited for once.
    this.#loading.clear();
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.context.close(), this.proxy.close()]);
  }

  async #watch(): Promise<void> {
    const { context } = this;
    context.setDefaultTimeout(loadMs);
    context.on("page", (page) => this.#adopt(page));
    context.on("request", (request) => this.#started(request));
    context.on("requestfinished", (request) => this.#ended(request));
    context.on("requestfailed", (request) => this.#ended(request));
    context.on("dialog", (dialog) => {
      this.#notes.push(`A dialog was accepted: "${dialog.message().slice(0, 200)}"`);
      dialog.accept().catch(() => {});
    });
    await context.route("**", (route) => {
      const request = route.request();
      if (!this.leaks.withholds(request.url(), "")) return route.continue().catch(() => {});
      this.#blame(this.#tabLoadedBy(request), new LeakWithheld());
      return route.abort("blockedbyclient").catch(() => {});
    });
  }

  #adopt(page: Page): void {
    this.#lastActivity = performance.now();
    if (this.count > mostTabs)
      this.context
        .pages()[0]
        ?.close()
        .catch(() => {});
    page.on("crash", () => void page.close().catch(() => {}));
    page.on("download", (download) => this.#notes.push(downloadAdvice(download.url())));
    page.on("websocket", (socket) => {
      if (this.leaks.withholds(socket.url(), "")) this.#blame(page, new LeakWithheld());
    });
  }

  #started(request: Request): void {
    if (awaitedTypes.test(request.resourceType())) this.#loading.add(request);
    if (!request.redirectedFrom()) {
      const tab = this.#tabLoadedBy(request);
      if (tab) this.#problems.delete(tab);
    } else if (this.leaks.withholds(request.url(), "")) {
      // Playwright lets a redirect through without asking, so the page that followed it is withheld instead.
      this.#blame(frameOf(request)?.page(), new LeakWithheld());
    }
  }

  #ended(request: Request): void {
    if (this.#loading.delete(request)) this.#lastActivity = performance.now();
    const failure = request.failure()?.errorText;
    // A download, or a navigation that another replaces, is aborted and leaves the tab as it was.
    if (!failure || failure.includes("ERR_ABORTED")) return;
    const cause = this.proxy.failureFor(request.url()) ?? new GaiaError(`The page did not load (${failure}).`);
    this.#blame(this.#tabLoadedBy(request), cause);
  }

  #blame(page: Page | undefined, problem: Error): void {
    if (page && !this.#problems.has(page)) this.#problems.set(page, problem);
  }

  /** The tab whose own document this request is for. */
  #tabLoadedBy(request: Request): Page | undefined {
    const frame = request.isNavigationRequest() ? frameOf(request) : undefined;
    return frame && !frame.parentFrame() ? frame.page() : undefined;
  }
}

/** read_page saves files and checks them for leaks, whatever their format, so the browser leaves them to it. */
export function downloadAdvice(url: string): string {
  if (!/^https?:/.test(url)) return "The page made a file, which the browser does not save.";
  return `That is a file, not a page. To read or save it, call read_page with url=${url.slice(0, 500)}`;
}

/** A popup's first request comes before its frame exists, and Playwright throws for it. */
function frameOf(request: Request): ReturnType<Request["frame"]> | undefined {
  try {
    return request.frame();
  } catch {
    return undefined;
  }
}
