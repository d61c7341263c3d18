import { readFile, stat } from "node:fs/promises";
import { parse } from "node:path";
import { attempt } from "es-toolkit";
import type { Browser, BrowserContext, Download, Frame, Page, Request } from "playwright-core";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { Emit } from "../../../core/contract/trace.js";
import { Cleanup } from "../../../core/process/cleanup.js";
import { briefly, sleep } from "../../../core/process/waiting.js";
import type { WebSettings } from "../../../core/settings/web.js";
import { checkFileSize, sizeText } from "../../../documents/limits.js";
import type { Pool } from "../../../documents/parser/pool.js";
import { downloadName, judgeFile, judgeText } from "../guards/download.js";
import { type LeakGuard, LeakWithheld } from "../guards/leak-guard.js";
import { checkReachable, type GuardProxy, NotInReplay, startGuardProxy } from "../guards/proxy.js";
import { writeNew } from "../workspace.js";
import { IS_BUSY, WATCH_ACTIVITY } from "./page-scripts.js";

export interface BrowserRules {
  web: WebSettings;
  leaks: LeakGuard;
  emit: Emit;
  /** All that the model has typed, which a page may repeat. */
  typed: string[];
  /** Without it, a file is refused. `pool` reads a file's text for the leak guard, where that is on. */
  downloads?: { folder: string; pool?: Pool };
}

export const VIEWPORT = { width: 1280, height: 900 };
export const LOAD_TIMEOUT_MS = 30_000;
const DOWNLOAD_TIMEOUT_MS = 60_000;
const QUIET_MS = 200;
/** Pages that poll never go quiet. */
const NETWORK_WAIT_MS = 5000;
/** Nor do pages with a ticker or a slide show. */
const SCRIPT_WAIT_MS = 3000;
const POLL_MS = 40;
const MAX_TABS = 6;
const MAX_NOTES = 6;
const MAX_DOWNLOADS = 50;
const AWAITED_REQUESTS = /^(document|script|xhr|fetch)$/;

export function checkUrl(url: string, { leaks, web, emit }: BrowserRules): void {
  try {
    leaks.checkUrl(url);
    checkReachable(url, web);
  } catch (error) {
    if (error instanceof NotInReplay) emit({ type: "note", kind: "cache_miss", text: url.slice(0, 500) });
    throw error;
  }
}

/** One isolated browser context, with both guards on all that it loads. */
export class Tabs {
  readonly #loading = new Set<Request>();
  #lastActivity = 0;
  /** Why a tab's current document must not be shown. */
  readonly problems = new WeakMap<Page, Error>();
  readonly #notes: (string | Promise<string>)[] = [];
  #downloads = 0;
  /** Chromium abandons a navigation to a file a moment before it announces the download. */
  #expectsDownload = false;

  private constructor(
    private readonly context: BrowserContext,
    private readonly proxy: GuardProxy,
    readonly rules: BrowserRules,
  ) {}

  static async open(browser: Browser, rules: BrowserRules): Promise<Tabs> {
    await using cleanup = new Cleanup();
    const proxy = cleanup.add(await startGuardProxy(rules.web));
    const context = await browser.newContext({
      // Without this rule, Chromium reaches loopback directly.
      proxy: { server: proxy.url, bypass: "<-loopback>" },
      serviceWorkers: "block",
      acceptDownloads: rules.downloads !== undefined,
      viewport: VIEWPORT,
      locale: "en-US",
    });
    const tabs = new Tabs(context, proxy, rules);
    await tabs.#watch();
    cleanup.move();
    return tabs;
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

  note(text: string): void {
    this.#notes.push(text);
  }

  /** What happened beside the page since the last call: dialogs, and downloads once they have ended. */
  async takeNotes(): Promise<string[]> {
    const notes = [...new Set(await Promise.all(this.#notes.splice(0)))];
    const rest = notes.splice(MAX_NOTES).length;
    return rest > 0 ? [...notes, `There were ${rest} more dialogs or downloads.`] : notes;
  }

  /** Waits until what an action set off has loaded, and the page has stopped changing. */
  async settle(): Promise<void> {
    const started = performance.now();
    const isLoading = (): boolean => {
      const now = performance.now();
      const isNavigating = [...this.#loading].some((request) => this.#tabLoadedBy(request));
      const active = this.#loading.size > 0 || now - Math.max(started, this.#lastActivity) < QUIET_MS;
      return active && now - started < (isNavigating ? LOAD_TIMEOUT_MS : NETWORK_WAIT_MS);
    };
    const isChanging = async (): Promise<boolean> => {
      const page = this.context.pages().at(-1);
      const hasDownload = this.#notes.some((note) => typeof note !== "string");
      if (!page || hasDownload || performance.now() - started > SCRIPT_WAIT_MS) return false;
      // A page whose script never yields gives no answer, and waiting for it is left to whoever reads it next.
      return this.#expectsDownload || Boolean(await briefly(page.evaluate(IS_BUSY), SCRIPT_WAIT_MS));
    };
    // A timer may have started a request while the page was being asked.
    while (this.isOpen && (isLoading() || (await isChanging()) || isLoading())) await sleep(POLL_MS);
    // A request that hangs is waited for once.
    this.#loading.clear();
    this.#expectsDownload = false;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.context.close(), this.proxy.close()]);
  }

  async #watch(): Promise<void> {
    const { context } = this;
    context.setDefaultTimeout(LOAD_TIMEOUT_MS);
    context.on("page", (page) => this.#adopt(page));
    context.on("request", (request) => this.#started(request));
    context.on("requestfinished", (request) => this.#ended(request));
    context.on("requestfailed", (request) => this.#ended(request));
    context.on("dialog", (dialog) => {
      this.#notes.push(`A dialog was accepted: "${dialog.message().slice(0, 200)}"`);
      dialog.accept().catch(() => {});
    });
    await context.addInitScript(WATCH_ACTIVITY);
    await context.route("**", (route) => {
      const request = route.request();
      if (!this.rules.leaks.withholds(request.url(), "")) return route.continue().catch(() => {});
      this.#blame(this.#tabLoadedBy(request), new LeakWithheld());
      return route.abort("blockedbyclient").catch(() => {});
    });
  }

  #adopt(page: Page): void {
    this.#lastActivity = performance.now();
    const [oldest] = this.context.pages();
    if (this.count > MAX_TABS) oldest?.close().catch(() => {});
    page.on("crash", () => void page.close().catch(() => {}));
    page.on("download", (download) => this.#notes.push(this.#receive(download)));
    page.on("websocket", (socket) => {
      if (this.rules.leaks.withholds(socket.url(), "")) this.#blame(page, new LeakWithheld());
    });
  }

  async #receive(download: Download): Promise<string> {
    const timer = setTimeout(() => void download.cancel().catch(() => {}), DOWNLOAD_TIMEOUT_MS);
    try {
      if (++this.#downloads > MAX_DOWNLOADS) throw new GaiaError(`The limit is ${MAX_DOWNLOADS} files.`);
      const problem = this.problems.get(download.page());
      if (problem) throw problem;
      return await saveDownload(download, this.rules);
    } catch (error) {
      return `A download was not saved. ${messageOf(error)}`;
    } finally {
      clearTimeout(timer);
      await download.cancel().catch(() => {});
      await download.delete().catch(() => {});
    }
  }

  #started(request: Request): void {
    if (AWAITED_REQUESTS.test(request.resourceType())) this.#loading.add(request);
    if (!request.redirectedFrom()) {
      const tab = this.#tabLoadedBy(request);
      if (tab) this.problems.delete(tab);
    } else if (this.rules.leaks.withholds(request.url(), "")) {
      // Playwright lets a redirect through without asking, so the page that followed it is withheld instead.
      this.#blame(frameOf(request)?.page(), new LeakWithheld());
    }
  }

  #ended(request: Request): void {
    if (this.#loading.delete(request)) this.#lastActivity = performance.now();
    const failure = request.failure()?.errorText;
    if (this.rules.downloads && this.#tabLoadedBy(request)) this.#expectsDownload = !!failure?.includes("ERR_ABORTED");
    // A download, or a navigation that another replaces, is aborted and leaves the tab as it was.
    if (!failure || failure.includes("ERR_ABORTED")) return;
    const cause = this.proxy.failureFor(request.url()) ?? new GaiaError(`The page did not load (${failure}).`);
    this.#blame(this.#tabLoadedBy(request), cause);
  }

  #blame(page: Page | undefined, problem: Error): void {
    if (page && !this.problems.has(page)) this.problems.set(page, problem);
  }

  #tabLoadedBy(request: Request): Page | undefined {
    const frame = request.isNavigationRequest() ? frameOf(request) : undefined;
    return frame && !frame.parentFrame() ? frame.page() : undefined;
  }
}

/** A popup's first request comes before its frame exists, and Playwright throws for it. */
function frameOf(request: Request): Frame | null {
  return attempt(() => request.frame())[1];
}

async function saveDownload(download: Download, { leaks, typed, downloads }: BrowserRules): Promise<string> {
  if (!downloads) throw new GaiaError("Only pages are read here.");
  const name = await downloadName({ name: download.suggestedFilename(), mediaType: "" });
  const url = /^https?:/.test(download.url()) ? download.url() : download.page().url();
  leaks.checkUrl(url);
  const failure = await download.failure();
  if (failure) throw new GaiaError(`It broke off, or took over ${DOWNLOAD_TIMEOUT_MS / 1000} s (${failure}).`);
  const path = await download.path();
  checkFileSize(name, (await stat(path)).size);
  const bytes = await readFile(path);
  if (downloads.pool) {
    const judge = (text: string): void => leaks.checkPage(url, text, typed);
    judge(download.suggestedFilename());
    await judgeFile(bytes, judge, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS));
    const parsed = await downloads.pool("parse", [{ name, bytes }]).catch(() => undefined);
    await judgeText(parsed?.markdown ?? "", judge);
  }
  const { name: stem, ext } = parse(name);
  const saved = await writeNew(downloads.folder, (copy) => (copy === 1 ? name : `${stem}-${copy}${ext}`), bytes);
  return `Downloaded ${saved} (${sizeText(bytes.length)}) to the task's folder. Read it with read_file.`;
}
