import { messageOf } from "../../../core/contract/errors.js";
import type { Tool, ToolContext } from "../../../core/contract/tool.js";
import { judgeText } from "./download.js";
import { leakGuard } from "./leak-guard.js";

/**
 * A tool that is not ours, behind the leak guard. Ours guard each page where they fetch it, so that one leak does not
 * cost a whole list of results, and a task's own file may repeat its question.
 */
export function guarded(tool: Tool, isOn: boolean): Tool {
  if (!isOn || tool.skipsLeakGuard) return tool;
  const check = async (output: unknown, sent: string[], context: ToolContext): Promise<void> => {
    const guard = leakGuard(true, context);
    await judgeText(textsIn(output).join("\n"), (text) => guard.checkPage(`a result of ${tool.name}`, text, sent));
  };
  return {
    ...tool,
    async run(input, context) {
      const sent = textsIn(input);
      for (const url of sent.filter((text) => /^https?:\/\//i.test(text))) leakGuard(true, context).checkUrl(url);
      let result: Awaited<ReturnType<Tool["run"]>>;
      try {
        result = await tool.run(input, context);
      } catch (error) {
        await check(messageOf(error), sent, context);
        throw error;
      }
      await check(result, sent, context);
      return result;
    },
    async brief(context) {
      const brief = (await tool.brief?.(context)) ?? null;
      await check(brief, [], context);
      return brief;
    },
  };
}

/** A user's tool may return any value. */
function textsIn(value: unknown, seen = new Set<unknown>()): string[] {
  if (typeof value === "string") return [value];
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || seen.has(value)) return [];
  seen.add(value);
  return Object.entries(value).flatMap(([key, inner]) => [...(key.length > 20 ? [key] : []), ...textsIn(inner, seen)]);
}
