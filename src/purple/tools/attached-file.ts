import type { ToolResult } from "../../core/contract/tool.js";

/** What the first message shows of an attachment. A few frames, a smaller picture or some of the scans are a part. */
export interface Preview extends ToolResult {
  extent: "whole" | "part" | "outline";
}

/** In characters. */
export interface PreviewRoom {
  whole: number;
  outline: number;
}

const TITLES = { whole: "Full text of", part: "A first look at", outline: "Outline of the long attached file" };

/** How the first message presents an attachment. Worked examples use it too, so that they look like the real thing. */
export function attachedFile(name: string, content?: string, extent: Preview["extent"] = "whole"): string {
  if (content === undefined) return `Attached file, not read yet: ${name}`;
  return `${TITLES[extent]} ${name}:\n"""\n${content.trimEnd()}\n"""`;
}
