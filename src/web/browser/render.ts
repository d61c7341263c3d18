import type { Environment } from "../../config/environment.js";
import type { ToolContext } from "../../contract/tool.js";

export type RenderPage = (url: string, context: ToolContext) => Promise<{ url: string; html: string }>;

/** Gives a page's HTML after its scripts have run. Undefined where no browser can be used. */
export function pageRenderer(_env: Environment): RenderPage | undefined {
  return undefined;
}
