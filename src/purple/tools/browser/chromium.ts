import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import { getReaper } from "../../../core/process/reaper.js";
import { makeScratchFolder, removeFolder } from "../../../core/process/scratch.js";
import { abortable, Scope } from "../../../core/process/waiting.js";
import { childEnvironment, type Host } from "../../../core/settings/host.js";
import { oneLine } from "../../../core/text/terminal-text.js";

export interface Chromium {
  browser: Browser;
  sandboxed: boolean;
}

/**
 * Chromium resolves no name and its default proxy does not exist, so its own background requests go nowhere, and a
 * page's only way out is the proxy of its context. WebRTC and QUIC would go around that over UDP.
 */
const switches = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--proxy-server=http://none.invalid",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-domain-reliability",
  "--disable-sync",
  "--disable-auto-reload",
  "--disable-gpu",
];

/** A PDF is downloaded, as other files are. Its viewer would show pictures of text that no guard has seen. */
const preferences = { plugins: { always_open_pdf_externally: true } };

const leases = new Set<ChromiumLease>();
/** By program. */
const running = new Map<string, Promise<Chromium>>();

/** Longer than the limits of a call's own steps together. */
const MAX_CALL_SECONDS = 120;

/** A claim on the one Chromium of this process, which starts on first use and stops with the last release. */
export class ChromiumLease {
  constructor(
    private readonly program: string,
    private readonly host: Host,
  ) {
    leases.add(this);
  }

  /** Starts it again if it has crashed. */
  async get(): Promise<Chromium> {
    if (!leases.has(this)) throw new GaiaError("The browser has been closed.");
    const known = running.get(this.program);
    if (known) return known;
    const started = start(this.program, this.host);
    const forget = (): boolean => running.get(this.program) === started && running.delete(this.program);
    running.set(this.program, started);
    started.then(({ browser }) => browser.once("disconnected", forget), forget);
    return started;
  }

  readonly release = async (): Promise<void> => {
    leases.delete(this);
    if ([...leases].some(({ program }) => program === this.program)) return;
    const last = running.get(this.program);
    running.delete(this.program);
    await last?.then(({ browser }) => browser.close()).catch(() => {});
  };
}

/** Playwright drives Chromium over a pipe, and Chromium exits when that closes: it cannot outlive this process. */
async function start(program: string, host: Host): Promise<Chromium> {
  const { chromium } = await import("playwright-core");
  const folder = await makeScratchFolder("chromium");
  // After a `kill -9`, the reaper waits for Chromium's exit and then removes the folder.
  const [reaper, marker] = [await getReaper(), randomUUID()];
  reaper.watch({ marker, graceMs: 5000 });
  const cleanUp = (): Promise<void> => reaper.end(marker).then(() => removeFolder(folder));
  const launch = async (sandboxed: boolean): Promise<Chromium> => {
    // No page uses this context. Only with it does Playwright let the caller say where the profile goes.
    const context = await chromium.launchPersistentContext(join(folder, "profile"), {
      executablePath: program,
      args: [...switches, `--gaia-process-tree=${marker}`],
      artifactsDir: join(folder, "artifacts"),
      env: { ...childEnvironment(host), XDG_CONFIG_HOME: folder, XDG_CACHE_HOME: folder },
      chromiumSandbox: sandboxed,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
      timeout: 60_000,
    });
    const browser = context.browser();
    if (!browser) throw new Error("Playwright gave no browser.");
    browser.once("disconnected", () => void cleanUp());
    await context.pages()[0]?.close();
    return { browser, sandboxed };
  };
  try {
    await mkdir(join(folder, "profile", "Default"), { recursive: true });
    await writeFile(join(folder, "profile", "Default", "Preferences"), JSON.stringify(preferences));
    // Chromium's sandbox cannot start as root, in most containers, or where user namespaces are restricted.
    if (process.getuid?.() === 0) return await launch(false);
    return await launch(true).catch((error: unknown) =>
      /\bsandbox(ing)? |usable sandbox|namespace/i.test(messageOf(error)) ? launch(false) : Promise.reject(error),
    );
  } catch (error) {
    await cleanUp();
    const cause = /\[err\] (.*error.*)/i.exec(messageOf(error))?.[1] ?? plainMessage(error);
    throw new GaiaError(`${program} did not start: ${oneLine(cause, 300)}`);
  }
}

export function plainMessage(error: unknown): string {
  return oneLine((messageOf(error).split("\n")[0] ?? "").replace(/^\w+\.\w+: (Error: )?/, ""), 300);
}

/**
 * Stops waiting when the signal aborts or the call has taken too long. Some of Playwright's calls have no limit of
 * their own, and wait for ever on a page whose script never yields, so `giveUp` must close that page.
 */
export async function withTimeout<T>(signal: AbortSignal, work: () => Promise<T>, giveUp?: () => void): Promise<T> {
  signal.throwIfAborted();
  const overdue = new GaiaError("The page stopped responding and was closed.");
  using limit = new Scope(signal).abortAfter(MAX_CALL_SECONDS, overdue);
  return await abortable(work(), limit.signal).finally(() => limit.signal.reason === overdue && giveUp?.());
}
