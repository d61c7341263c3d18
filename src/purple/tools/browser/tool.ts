import { z } from "zod";
import { GaiaError } from "../../../core/contract/errors.js";
import { defineTool, type ToolContext, type ToolResult, type WorkedExample } from "../../../core/contract/tool.js";
import { browserSettings } from "../../../core/settings/browser.js";
import { webSettings } from "../../../core/settings/web.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { openMediaReaders } from "../files/media-readers.js";
import { leakGuard } from "../guards/leak-guard.js";
import type { ToolMaker } from "../kit.js";
import { paginate } from "../paging/paging.js";
import { writeNew } from "../workspace.js";
import { ChromiumLease, withTimeout } from "./chromium.js";
import type { BrowserSession, Target } from "./session.js";

const shortInput = z.object({
  action: z.enum(["open", "click", "type", "select", "back", "screenshot"]),
  url: z.string().optional(),
  ref: z.string().optional(),
  text: z.string().optional(),
  page: z.number().optional(),
  find: z.string().optional(),
});

const shortDescription =
  "Use a website's buttons and forms. open takes url; click takes a ref like e3; type and select take ref and text " +
  "(end with \\n for Enter).";

const input = shortInput.extend({
  action: z.enum(["open", "click", "type", "select", "press", "hover", "scroll", "back", "screenshot"]),
  x: z.number().optional(),
  y: z.number().optional(),
});
type Input = z.output<typeof input>;

const description = `A real browser, for sites that need clicking, typing or scrolling. Returns an outline of the page, with refs like e3.
- open: url (none shows the page again)
- click, hover: ref, or x and y in pixels on the latest screenshot
- type: ref and text, replacing the field's; end with \\n for Enter
- select: ref and the option as text
- press: keys as text, like "Escape" or "ArrowDown Enter"
- scroll: text is down (default), up, top, bottom, left or right; a ref picks a pane
- screenshot: for canvases, maps and layout; page picks a lower part
Repeat a call with page or find to read on in a long outline, without acting again. Downloads are saved in the task's folder.`;

const example: WorkedExample = {
  question: 'The open page shows: button "Show timetable" [e4]. When is the first ferry?',
  input: { action: "click", ref: "e4" },
  result: 'First ferry: 06:40\nlink "Fares" [e5]',
  answer: "06:40",
};

export const browser: ToolMaker = ({ settings: given, model }) => {
  const settings = browserSettings(given);
  if ("off" in settings) return { off: `${settings.off} ${settings.remedy}` };
  const web = webSettings(given);
  const lease = new ChromiumLease(settings.chromium, given.host);

  async function run(call: Input, context: ToolContext): Promise<string | ToolResult> {
    const { workspace, signal, emit, maxChars } = context;
    const { BrowserSession } = await import("./session.js");
    const pool = web.leakGuard ? openMediaReaders(given, false).pool : undefined;
    const downloads = { folder: workspace.folder, pool };
    const rules = { web, leaks: leakGuard(web.leakGuard, context), emit, typed: [], downloads };
    const browsing = await workspace.keep<{ session: BrowserSession; last?: Input }>(
      lease,
      async () => ({ session: new BrowserSession(lease, rules) }),
      ({ session }) => session.close(),
    );
    const work = async (): Promise<string | ToolResult> => {
      if (call.action === "screenshot") return screenshot(browsing.session, call, workspace.folder, model.vision);
      if (!onlyReadsOn(call, browsing.last)) {
        browsing.last = undefined;
        await act(browsing.session, call);
      }
      browsing.last = call;
      return show(browsing.session, call, maxChars);
    };
    return withTimeout(signal, work, () => {
      emit({ type: "note", kind: "browser_timeout", text: `${call.action} ran into the browser's time limit.` });
      void browsing.session.reset();
    });
  }

  const short = { description: shortDescription, input: shortInput };
  const tool = defineTool({
    name: "browser",
    description,
    input,
    short,
    example,
    stateful: true,
    files: "writes",
    run,
  });
  return { tool, close: lease.release };
};

/** A long result says to call again with `page` or `find`. That must not press the button a second time. */
function onlyReadsOn(call: Input, last: Input | undefined): boolean {
  if (!last || !(call.find || (call.page ?? 1) > 1)) return false;
  const same = (...keys: (keyof Input)[]): boolean => keys.every((key) => (call[key] || "") === (last[key] || ""));
  return same("action", "url", "ref", "text", "x", "y") && !same("page", "find");
}

async function act(session: BrowserSession, call: Input): Promise<void> {
  const { action, url, text } = call;
  const ref = call.ref?.trim() || undefined;
  const target = ref ?? positionOf(call);
  if (action === "back") return session.back();
  if (action === "open" && url?.trim()) return session.open(fullUrl(url));
  if (action === "open" || action === "screenshot") return ref ? session.act("click", "", ref) : undefined;
  if (action === "click" || action === "hover") return session.act(action, "", target ?? (text?.trim() || undefined));
  if (target && text === undefined && (action === "type" || action === "select"))
    throw new GaiaError(`${action} needs text as well as ref.`);
  return session.act(action, text ?? "", target);
}

/** Some models fill every field, with 0 for a number that they do not mean. */
function positionOf({ x, y }: Input): Target | undefined {
  if (!x && !y) return undefined;
  if (x === undefined || y === undefined) throw new GaiaError("A position needs both x and y.");
  return { x, y };
}

function fullUrl(given: string): string {
  const url = given.trim().replace(/^<(.*)>$/, "$1");
  if (/^(localhost|[\d.]+)(:\d+)?(\/|$)/.test(url)) return `http://${url}`;
  return /^[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)/.test(url) ? `https://${url}` : url;
}

async function show(session: BrowserSession, { action, page, find }: Input, maxChars: number): Promise<string> {
  const { url, title, notes, hints, outline } = await session.look();
  if (url === "about:blank" && !outline.text && notes.length > 0) return notes.join("\n").slice(0, maxChars);
  const lines = [`Page: ${oneLine(title, 120)} (${oneLine(url, 300)})`, ...notes, ...hints];
  // Scrolling a long page must show what came into view, and not the page's start again.
  const isLong = outline.text.length + lines.join("\n").length + 2 > maxChars;
  const start = action === "scroll" && isLong ? outline.viewStart : 0;
  if (start > 0) lines.push('What lies above the view is left out. For all of it, use action "open" with no url.');
  const head = `${lines.join("\n").slice(0, maxChars / 2)}\n\n`;
  const text = outline.text.slice(start) || "The page shows no text.";
  const unread = start > 0 ? "what lies above the view" : undefined;
  return head + paginate(text, { page, find, unread, maxChars: maxChars - head.length });
}

async function screenshot(session: BrowserSession, call: Input, folder: string, vision: boolean): Promise<ToolResult> {
  const { url, page } = call;
  if (url?.trim() && !(page && page > 1)) await session.open(fullUrl(url));
  const wanted = page ? Math.max(1, Math.floor(page)) : undefined;
  const { bytes, width, height, part, parts, notes } = await session.screenshot(wanted);
  const name = await writeNew(folder, (copy) => `screenshot-${copy}.png`, bytes);
  const more = part < parts ? ` It is part ${part} of ${parts}; for the next, call again with page=${part + 1}.` : "";
  const text = [`Saved ${name} (${width}×${height} pixels) in the task's folder.${more}`, ...notes].join("\n");
  return vision ? { text, images: [{ mediaType: "image/png", bytes }] } : { text };
}
