import type { PracticeFile, PracticeTask } from "../../task.js";

/**
 * One step of a reference solution: a tool and its input. In the input, `{site}` stands for the practice web's address,
 * `{file}` for the attachment's name, and `{saved}` for the file that `read_page` saved last.
 */
export type Call = [tool: string, input: Record<string, unknown>];

export interface HardTask extends PracticeTask {
  /** The last call's result shows the answer. */
  reference: Call[];
}

interface Parts {
  question: string;
  answer: string | number;
  steps: string[];
  reference: Call[];
  file?: PracticeFile;
}

export function hardTask(key: string, parts: Parts): HardTask {
  return { key: `hard-${key}`, level: 3, tools: [...new Set(parts.reference.map(([tool]) => tool))], ...parts };
}

export const search = (query: string): Call => ["web_search", { query, max_results: 3 }];
export const visit = (path: string): Call => ["read_page", { url: `{site}/${path}` }];
export const python = (...lines: string[]): Call => ["python", { code: lines.join("\n") }];
export const look = (path: string, view: Record<string, unknown> = {}): Call => ["read_file", { path, ...view }];
