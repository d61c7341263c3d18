import type { PracticeFile, PracticeTask } from "../../task.js";

/**
 * One step of a reference solution: a tool and its input. In the input, `{site}` stands for the practice web's address,
 * `{file}` for the attachment's name, and `{saved}` for the file that `read_page` saved last. A call of `delegate` also
 * has the sub-agent's calls and its report.
 */
export type Call = [tool: string, input: Record<string, unknown>, subAgent?: { calls: Call[]; report: string }];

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

/** With each `delegate` replaced by its sub-agent's calls. */
export function callsOf(reference: Call[]): Call[] {
  return reference.flatMap((call) => call[2]?.calls ?? [call]);
}

export function hardTask(key: string, parts: Parts): HardTask {
  return {
    key: `hard-${key}`,
    level: 3,
    tools: [...new Set(callsOf(parts.reference).map(([tool]) => tool))],
    ...parts,
  };
}

export const search = (query: string): Call => ["web_search", { query, max_results: 3 }];
export const visit = (path: string): Call => ["read_page", { url: `{site}/${path}` }];

/** Follows a chain of pages in stretches, each in a sub-agent's own context. Each reports where the next one starts. */
export function inStretches(paths: string[], length: number): Call[] {
  return Array.from({ length: Math.ceil(paths.length / length) }, (_, at): Call => {
    const [own, next] = [paths.slice(at * length, (at + 1) * length), paths[(at + 1) * length]];
    const task = `Read {site}/${own[0]} and follow its link to the next page, ${own.length} pages in all. Say where the chain goes on, and what its last page asks.`;
    const report = next
      ? `The chain goes on at {site}/${next}`
      : "The chain ends here. Every page is saved in the folder.";
    return ["delegate", { task }, { calls: own.map(visit), report }];
  });
}

export const python = (...lines: string[]): Call => ["python", { code: lines.join("\n") }];
export const look = (path: string, view: Record<string, unknown> = {}): Call => ["read_file", { path, ...view }];
