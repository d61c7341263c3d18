import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { codeOf, GaiaError } from "../../../core/contract/errors.js";
import { defineTool, type ToolContext, type ToolResult, type WorkedExample } from "../../../core/contract/tool.js";
import { browserSettings } from "../../../core/settings/browser.js";
import { webSettings } from "../../../core/settings/web.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import type { ToolMaker } from "../kit.js";
import { paginate } from "../paging/paging.js";
import { leaseChromium } from "./chromium.js";
import { withTimeout } from "./patience.js";
import type { BrowserSession } from "./session.js";

const input = z.object({
  action: z.enum(["open", "click", "type", "select", "back", "screenshot"]),
  url: z.string().optional(),
  ref: z.string().optional(),
  text: z.string().optional(),
  page: z.number().optional(),
  find: z.string().optional(),
});
type Input = z.output<typeof input>;

const description =
  "Use a website's buttons and forms. open takes url; click takes a ref like e3; type and select take ref and text " +
  "(end with \\n for Enter).";

const example: WorkedExample = {
  question: 'The open page shows: button "Show timetable" [e4]. When is the first ferry?',
  input: { action: "click", ref: "e4" },
  result: 'First ferry: 06:40\nlink "Fares" [e5]',
  answer: "06:40",
};

interface Browsing {
  session: BrowserSession;
  last?: Input;
}

export const browser: ToolMaker = ({ settings: given, model }) => {
  const settings = browserSettings(given);
  if ("off" in settings) return { off: `${settings.off} ${settings.remedy}` };
  const web = webSettings(given);
  const lease = leaseChromium(settings.chromium, given.host);

  async function run(call: Input, context: ToolContext): Promise<string | ToolResult> {
    const { BrowserSession } = await import("./session.js");
    const browsing = await context.workspace.keep<Browsing>(
      lease,
      async () => ({ session: new BrowserSession(lease, web, context) }),
      ({ session }) => session.close(),
    );
    const work = (): Promise<string | ToolResult> =>
      call.action === "screenshot"
        ? screenshot(browsing.session, call, context, model.vision)
        : step(browsing, call, context.maxChars);
    return withTimeout(context.signal, work, () => browsing.session.reset());
  }

  const tool = defineTool({ name: "browser", description, input, example, stateful: true, run });
  return { tool, close: lease.release };
};

async function step(browsing: Browsing, call: Input, maxChars: number): Promise<string> {
  if (!onlyReadsOn(call, browsing.last)) {
    browsing.last = undefined;
    await act(browsing.session, call);
  }
  browsing.last = call;
  return show(browsing.session, call, maxChars);
}

/** A long result says to call again with `page` or `find`. That must not press the button a second time. */
function onlyReadsOn(call: Input, last: Input | undefined): boolean {
  if (!last || !(call.find || (call.page ?? 1) > 1)) return false;
  const same = (...keys: (keyof Input)[]): boolean => keys.every((key) => (call[key] || "") === (last[key] || ""));
  return same("action", "url", "ref", "text") && !same("page", "find");
}

async function act(session: BrowserSession, { action, url, ref, text }: Input): Promise<void> {
  if (action === "back") return session.back();
  if (action === "open") {
    if (url?.trim()) return session.open(fullUrl(url));
    return ref?.trim() ? session.click(ref) : undefined;
  }
  const target = ref?.trim() || (action === "click" ? text?.trim() : undefined);
  if (!target) throw new GaiaError(`${action} needs a ref from the latest result, such as e3.`);
  if (action === "click") return session.click(target);
  if (text === undefined) throw new GaiaError(`${action} needs text as well as ref.`);
  return action === "type" ? session.type(target, text) : session.select(target, text);
}

function fullUrl(given: string): string {
  const url = given.trim().replace(/^<(.*)>$/, "$1");
  if (/^(localhost|[\d.]+)(:\d+)?(\/|$)/.test(url)) return `http://${url}`;
  return /^[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)/.test(url) ? `https://${url}` : url;
}

async function show(session: BrowserSession, { page, find }: Input, maxChars: number): Promise<string> {
  const { url, title, notes, outline } = await session.look();
  const lines = [`Page: ${oneLine(title, 120)} (${oneLine(url, 300)})`, ...notes];
  const head = `${lines.join("\n").slice(0, maxChars / 2)}\n\n`;
  return head + paginate(outline || "The page shows no text.", { page, find, maxChars: maxChars - head.length });
}

async function screenshot(
  session: BrowserSession,
  call: Input,
  context: ToolContext,
  vision: boolean,
): Promise<ToolResult> {
  if (call.url?.trim() && !(call.page && call.page > 1)) await session.open(fullUrl(call.url));
  const part = Math.max(1, Math.floor(call.page || 1));
  const { bytes, parts } = await session.screenshot(part);
  const name = await saveAsNew(context.workspace.folder, bytes);
  const more = part < parts ? ` It is part ${part} of ${parts}; for the next, call again with page=${part + 1}.` : "";
  const text = `Saved ${name} in the task's folder.${more}`;
  return vision ? { text, images: [{ mediaType: "image/png", bytes }] } : { text };
}

/** Never writes over an attachment, or through a link that the model's code has left. */
async function saveAsNew(folder: string, bytes: Uint8Array): Promise<string> {
  for (let number = 1; ; number++) {
    const name = `screenshot-${number}.png`;
    try {
      await writeFile(join(folder, name), bytes, { flag: "wx" });
      return name;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}
