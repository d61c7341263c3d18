import { memorySettings } from "../../../core/settings/memory.js";
import type { ToolMaker } from "../kit.js";

export const memory: ToolMaker = async ({ settings: given }) => {
  const settings = memorySettings(given);
  if (!settings) return { off: "" };
  const { memoryTool } = await import("./memory.js");
  return { tool: await memoryTool(settings, given.host), facts: { memory: true, shared_memory: settings.shared } };
};
