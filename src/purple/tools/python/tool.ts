import { z } from "zod";
import { defineTool, type Tool, type ToolResult } from "../../../core/contract/tool.js";
import { attachedFile } from "../../agent/prompt.js";
import type { ToolMaker } from "../kit.js";
import type { Sandbox } from "./launcher.js";
import { findSandbox } from "./probe.js";
import type { Session } from "./session.js";

export const python: ToolMaker = async ({ settings }) => {
  const found = await findSandbox(settings);
  if ("reason" in found) return { off: `${found.reason} ${found.remedy}`, facts: { sandbox: "off" } };
  return { tool: pythonTool(found), facts: { sandbox: found.backend } };
};

function pythonTool(sandbox: Sandbox): Tool {
  const libraries = sandbox.libraries.length > 0 ? `Has ${sandbox.libraries.join(", ")}.` : "Standard library only.";
  const network = sandbox.backend === "none" ? "" : " No network.";
  return defineTool({
    name: "python",
    description: `Run Python in the folder of the task's files. Variables persist.${network} ${libraries}`,
    input: z.object({ code: z.string() }),
    stateful: true,
    example: [
      {
        question: `${attachedFile("sums.py", "print(sum(n * n for n in range(40)))")}\n\nWhat does the attached program output?`,
        input: { code: "exec(open('sums.py').read())" },
        result: "20540",
        answer: "20540",
      },
      {
        question: `${attachedFile("towers.csv", "| tower | height |\n|---|---|\n| Alder | 41 |\n| Birch | 58 |")}\n\nWhich tower in the attached table is the tallest?`,
        input: {
          code: "import csv\nrows = list(csv.DictReader(open('towers.csv')))\nprint(max(rows, key=lambda r: float(r['height']))['tower'])",
        },
        result: "Birch",
        answer: "Birch",
      },
    ],
    async run({ code }, { workspace, maxChars, signal }): Promise<ToolResult> {
      const open = async (): Promise<Session> => (await import("./session.js")).openSession(sandbox, workspace.folder);
      const session = await workspace.keep(sandbox, open, (opened) => opened.close());
      return session.run(withoutFence(code), maxChars, signal);
    },
  });
}

function withoutFence(code: string): string {
  const text = code.trim();
  return text.startsWith("```") ? text.replace(/^```\w*[ \t]*\r?\n?/, "").replace(/```$/, "") : code;
}
