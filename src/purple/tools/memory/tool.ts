import { z } from "zod";
import { messageOf } from "../../../core/contract/errors.js";
import { defineTool, type Tool } from "../../../core/contract/tool.js";
import { memorySettings } from "../../../core/settings/memory.js";
import type { ToolMaker } from "../kit.js";
import type { Memory } from "./memory.js";

export const memory: ToolMaker = async ({ settings: given }) => {
  const settings = memorySettings(given);
  if (!settings) return { off: "" };
  const { openMemory } = await import("./memory.js");
  return {
    tool: memoryTool(await openMemory(settings, given.host)),
    facts: { memory: true, shared_memory: settings.shared },
  };
};

function memoryTool(store: Memory): Tool {
  return defineTool({
    name: "memory",
    description: "Save, recall or forget text for later questions. Save with a key for a fact about the user.",
    input: z.object({
      action: z.enum(["save", "recall", "forget"]),
      text: z.string().optional(),
      key: z.string().optional(),
    }),
    stateful: true,
    example: {
      question: "Remember that my bicycle is green.",
      input: { action: "save", text: "green", key: "bicycle colour" },
      result: "Saved as [bicycle colour].",
      answer: "Saved",
    },
    run({ action, text = "", key }, context): Promise<string> {
      if (action === "save") return store.save(text, key, context);
      if (action === "recall") return store.recall(`${key ?? ""} ${text}`.trim(), context);
      return store.forget(key || text, context);
    },
    // A question can still be answered without its memory.
    brief: (context) =>
      store.briefing(context).catch((error: unknown) => {
        context.signal.throwIfAborted();
        return `Your memory cannot be read: ${messageOf(error)}`;
      }),
  });
}
