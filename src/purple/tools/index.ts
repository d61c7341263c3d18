import type { ToolMaker } from "./kit.js";

/**
 * Every built-in tool, in the order in which the model sees them. A new tool is one file and one line here.
 * A small model in doubt picks the last, so that is the one that can do the most.
 */
export const builtInTools: Record<string, () => Promise<ToolMaker>> = {
  web_search: async () => (await import("./web/web-search.js")).webSearch,
  read_page: async () => (await import("./web/read-page.js")).readPage,
  browser: async () => (await import("./browser/tool.js")).browser,
  memory: async () => (await import("./memory/tool.js")).memory,
  python_calculator: async () => (await import("./calculator/tool.js")).pythonCalculator,
  read_file: async () => (await import("./files/tool.js")).readFile,
  python: async () => (await import("./python/tool.js")).python,
};
