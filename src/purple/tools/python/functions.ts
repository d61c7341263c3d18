import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { GaiaError } from "../../../core/contract/errors.js";
import type { Tool, ToolContext } from "../../../core/contract/tool.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import type { CodeAccess } from "../kit.js";
import { withoutSavedRemark } from "../web/pages/save.js";
import type { Reply } from "./channel.js";
import type { Figures } from "./figures.js";

interface FunctionReply extends Reply {
  /** The size of the file behind the reply, where that is not the reply itself. */
  downloaded?: number;
}

export type CodeFunction = (input: unknown, context: ToolContext) => Promise<FunctionReply>;

/** For one task. A call of `web_search` or `read_page` from code counts as a request. */
export const WEB_LIMITS = { requests: 500, megabytes: 500 };

const WEB_TOOLS = ["web_search", "read_page"];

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
  const counted = webAllowance(limits);
  const functions: Record<string, CodeFunction> = {
    show: async (input) => {
      figures.add(z.object({ path: z.string().max(255) }).parse(input).path);
      return {};
    },
  };
  for (const tool of callableTools(access)) {
    const run: CodeFunction = (input, context) => runWhole(tool, input, figures, context);
    functions[tool.name] = WEB_TOOLS.includes(tool.name) ? counted(run) : run;
  }
  if (access.request) functions.request = counted(access.request);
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

function webAllowance(limits: typeof WEB_LIMITS): (run: CodeFunction) => CodeFunction {
  const check = (isSpent: boolean, amount: string): void => {
    if (isSpent) throw new GaiaError(`Code has used its ${amount} for this task. The web tools themselves still work.`);
  };
  return (run) => async (input, context) => {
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
