import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { Image, Tool, ToolContext, ToolResult } from "../../../core/contract/tool.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { cutMiddle } from "../cut.js";
import type { CodeAccess } from "../kit.js";
import { withoutSavedRemark } from "../web/pages/save.js";
import type { Reply } from "./interpreter.js";

interface FunctionReply extends Reply {
  /** The size of the file behind the reply, where that is not the reply itself. */
  downloaded?: number;
}

export type CodeFunction = (input: unknown, context: ToolContext) => Promise<FunctionReply>;

/** For one task. A call of `web_search` or `read_page` from code counts as a request. */
export const WEB_LIMITS = { requests: 500, megabytes: 500 };

const WEB_TOOLS = ["web_search", "read_page"];

/** Reads a file of the task's folder as `read_file` does: as an image for a model with vision, else in words. */
export type ViewFile = (path: string, context: ToolContext) => Promise<ToolResult>;

const MAX_FIGURES = 8;

export function reachesWeb(functionName: string): boolean {
  return functionName === "request" || WEB_TOOLS.includes(functionName);
}

/** The tools that are functions in code. Without `read_page`, code has no web at all. */
export function callableTools({ tools }: CodeAccess): Tool[] {
  const hasWeb = tools.some(({ name }) => name === "read_page");
  return tools.filter(({ name }) => name === "read_file" || (hasWeb && WEB_TOOLS.includes(name)));
}

/** All that one task's code can ask of the executor, by the names that `assets/sandbox/gaia_web.py` uses. */
export function codeFunctions(access: CodeAccess, figures: Figures, limits = WEB_LIMITS): Record<string, CodeFunction> {
  const functions: Record<string, CodeFunction> = {
    show: async (input) => {
      figures.add(z.object({ path: z.string().max(255) }).parse(input).path);
      return {};
    },
  };
  for (const tool of callableTools(access)) {
    const run: CodeFunction = (input, context) => runWhole(tool, input, figures, context);
    functions[tool.name] = WEB_TOOLS.includes(tool.name) ? counted(run, limits) : run;
  }
  if (access.request) functions.request = counted(access.request, limits);
  return functions;
}

async function runWhole(tool: Tool, given: unknown, figures: Figures, context: ToolContext): Promise<FunctionReply> {
  const input = tool.input.safeParse(given);
  if (!input.success) throw new GaiaError(`Bad arguments for ${tool.name}. ${z.prettifyError(input.error)}`);
  const call = `${tool.name}(${oneLine(JSON.stringify(input.data), 500)})`;
  context.emit({ type: "note", kind: "info", text: `Code called ${call}` });
  const result = await tool.run(input.data, { ...context, maxChars: Infinity });
  const { text, images = [], failed } = typeof result === "string" ? { text: result } : result;
  if (failed) throw new GaiaError(text);
  for (const image of images) figures.add(image);
  // The remark would break `json.loads(read_page(url))`.
  const { rest, path } = withoutSavedRemark(text);
  const saved = path && (await lstat(join(context.workspace.folder, path)).catch(() => undefined));
  return { value: { path }, bytes: Buffer.from(rest), downloaded: saved ? saved.size : undefined };
}

function counted(run: CodeFunction, limits: typeof WEB_LIMITS): CodeFunction {
  const check = (isSpent: boolean, amount: string): void => {
    if (isSpent) throw new GaiaError(`Code has used its ${amount} for this task. The web tools themselves still work.`);
  };
  return async (input, context) => {
    // Sub-agents have sessions of their own, and share this count.
    const used = await context.workspace.keep(limits, async () => ({ requests: 0, bytes: 0 }));
    const checkBytes = (): void =>
      check(used.bytes > limits.megabytes * 2 ** 20, `${limits.megabytes} MB of downloads`);
    check(++used.requests > limits.requests, `${limits.requests} web requests`);
    checkBytes();
    const { downloaded, ...reply } = await run(input, context);
    used.bytes += downloaded ?? reply.bytes?.length ?? 0;
    checkBytes();
    return reply;
  };
}

/** The pictures that code has shown, or that tools have returned to it, since the last result. */
export class Figures {
  #pictures: (string | Image)[] = [];
  #leftOut = 0;

  add(picture: string | Image): void {
    if (this.#pictures.length < MAX_FIGURES) this.#pictures.push(picture);
    else this.#leftOut++;
  }

  /** Empties the list. The text is at most `context.maxChars` long. */
  async take(view: ViewFile, context: ToolContext): Promise<{ text: string; images: Image[] }> {
    const files = this.#pictures.filter((picture) => typeof picture === "string");
    const returned = this.#pictures.filter((picture) => typeof picture !== "string");
    const leftOut = this.#leftOut;
    this.clear();
    const each = { ...context, maxChars: Math.floor(context.maxChars / (files.length + 1)) };
    const viewOf = (path: string): Promise<ToolResult> =>
      view(path, each).catch((error: unknown) => ({ text: `${path} cannot be shown. ${messageOf(error)}` }));
    const views = await Promise.all(files.map(viewOf));
    const lines = [
      ...views.map(({ text }) => text),
      returned.length > 0 && `[The last ${returned.length} of the images came from tools that the code called.]`,
      leftOut > 0 && `[${leftOut} more pictures are left out, past the first ${MAX_FIGURES}. See them with read_file.]`,
    ];
    return {
      text: cutMiddle(lines.filter(Boolean).join("\n"), context.maxChars),
      images: [...views.flatMap(({ images = [] }) => images), ...returned],
    };
  }

  clear(): void {
    [this.#pictures, this.#leftOut] = [[], 0];
  }
}
