import { z } from "zod";
import { defineTool, type Tool } from "../../contract/tool.js";
import type { Sandbox } from "../../sandbox/launcher.js";
import { findSandbox } from "../../sandbox/probe.js";
import type { Session } from "../../sandbox/session.js";
import type { ToolMaker } from "./kit.js";

export const python: ToolMaker = async ({ env }) => {
  const found = await findSandbox(env);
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
    example: {
      question: "How many numbers below 500 have digits that add up to 7?",
      input: { code: "print(sum(sum(map(int, str(n))) == 7 for n in range(500)))" },
      result: "30",
      answer: "30",
    },
    async run({ code }, { workspace, maxChars, signal }): Promise<string> {
      const open = async (): Promise<Session> =>
        (await import("../../sandbox/session.js")).openSession(sandbox, workspace.folder);
      const session = await workspace.keep(sandbox, open, (opened) => opened.close());
      return session.run(withoutFence(code), maxChars, signal);
    },
  });
}

function withoutFence(code: string): string {
  const text = code.trim();
  return text.startsWith("```") ? text.replace(/^```\w*[ \t]*\r?\n?/, "").replace(/```$/, "") : code;
}
