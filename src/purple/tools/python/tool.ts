import { z } from "zod";
import { defineTool, type Tool, type ToolContext, type ToolResult } from "../../../core/contract/tool.js";
import { which } from "../../../core/process/which.js";
import type { Sandbox } from "../../../core/sandbox/launcher.js";
import { findSandbox } from "../../../core/sandbox/probe.js";
import { attachedFile } from "../attached-file.js";
import { openReader } from "../files/reader.js";
import type { CodeAccess, Toolkit, ToolMaker } from "../kit.js";
import { callableTools, type ViewFile, WEB_LIMITS } from "./functions.js";
import type { Session } from "./session.js";

/** A tiny model is not told of these, since it is not told of the web either. */
const WEB_LIBRARIES = ["requests", "lxml"];

/** Where confined code finds programs: see assets/sandbox/launch.py. */
const SANDBOX_PATH = "/usr/local/bin:/usr/bin:/bin";

export const python: ToolMaker = async (kit) => {
  const found = await findSandbox(kit.settings);
  if ("reason" in found) return { off: `${found.reason} ${found.remedy}`, facts: { sandbox: "off" } };
  const withAccess = (access: CodeAccess): Tool => pythonTool(found, access, kit);
  return { tool: withAccess({ tools: [] }), withAccess, facts: { sandbox: found.backend } };
};

function fullDescription(sandbox: Sandbox, access: CodeAccess): string {
  const functions = callableTools(access).map(({ name, input }) => `${name}(${Object.keys(input.shape)[0]})`);
  const clients = sandbox.libraries.includes("requests") ? "urllib.request and requests" : "urllib.request";
  const web = `The web works through ${clients} (GET, HEAD, POST; ${WEB_LIMITS.requests} requests and ${WEB_LIMITS.megabytes} MB a task), in threads too.`;
  return [
    "Run Python in the folder of the task's files, as in a notebook: variables persist, and the last value is shown.",
    `A call may take ${sandbox.settings.seconds} s.`,
    access.request ? web : sandbox.backend !== "none" && "No network.",
    functions.length > 0 &&
      `These functions take their tool's inputs and return all its text as one string, not a page: ${functions.join(", ")}.`,
    access.request && "Loop over many pages here, and print only what you need.",
    "plt.show(), or a PIL image as the last value, shows you the picture.",
    librariesSentence(sandbox.libraries),
    which({ variables: { PATH: SANDBOX_PATH } }, "ffmpeg") &&
      "subprocess can run ffmpeg, to scan every frame of a video.",
  ]
    .filter(Boolean)
    .join(" ");
}

function shortDescription({ backend, libraries }: Sandbox): string {
  const installed = librariesSentence(libraries.filter((name) => !WEB_LIBRARIES.includes(name)));
  return `Run Python in the folder of the task's files. Variables persist.${backend === "none" ? "" : " No network."} ${installed}`;
}

function librariesSentence(libraries: string[]): string {
  return libraries.length > 0 ? `Has ${libraries.join(", ")}.` : "Standard library only.";
}

export function pythonTool(sandbox: Sandbox, access: CodeAccess, { settings, model }: Toolkit): Tool {
  const view: ViewFile = (path, context) => openReader(settings, model).read(path, {}, context);
  function sessionOf(context: ToolContext): Promise<Session> {
    const open = async (): Promise<Session> =>
      (await import("./session.js")).openSession({ sandbox, access, view }, context);
    return context.workspace.keep(sandbox, open, (opened) => opened.close());
  }
  return defineTool({
    name: "python",
    description: fullDescription(sandbox, access),
    short: { description: shortDescription(sandbox) },
    files: "writes",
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
    async run({ code }, context): Promise<ToolResult> {
      return (await sessionOf(context)).run(withoutFence(code), context);
    },
    async restore(calls, context) {
      const cells = calls.map((call) => ({ ...call, input: withoutFence(call.input.code) }));
      // Code that is not confined may have changed anything, so it is never run twice.
      if (sandbox.backend !== "none" && (await (await sessionOf(context)).restore(cells, context))) return undefined;
      return "Python's variables and imports are lost, and files that your code wrote may be missing or incomplete.";
    },
  });
}

function withoutFence(code: string): string {
  const text = code.trim();
  return text.startsWith("```") ? text.replace(/^```\w*[ \t]*\r?\n?/, "").replace(/```$/, "") : code;
}
