import type { ModelInfo } from "../../../core/contract/profile.js";
import type { AttemptOptions } from "../../../core/contract/strategy.js";

export const PLANNER = "planner";
export const CRITIC = "critic";
export const FINDER = "answer_finder";

export interface Member {
  name: string;
  /** What the others are told about it. */
  does: string;
  isWorker: boolean;
  model: ModelInfo;
  /** Its working tools, and what else sets its attempts apart. */
  tools: string[];
  options: Pick<AttemptOptions, "model" | "prompt" | "previewFiles">;
  talks(tool: string): boolean;
}

export interface Roster {
  /** In the order in which they get a free slot. */
  members: Member[];
  /** For a small model: no thread tools in its prompt, and no progress review by the planner. */
  compact: boolean;
}

const SPECIALTIES = [
  { name: "web", does: "searches and reads the web", tools: ["web_search", "read_page", "browser"] },
  { name: "documents", does: "reads files", tools: ["read_file"] },
  { name: "coder", does: "calculates, reasons and runs code", tools: ["python", "python_calculator"] },
];

const DUTIES: Record<string, string> = {
  [PLANNER]:
    'You have no tools for the question itself. Split it into jobs and follow their progress. Give jobs in your answer, as in "@web find X. @coder compute Y.": each @name sets that agent to work. When the reports settle the question, say so without any @name.',
  [CRITIC]:
    "Check claims against the evidence and the question's wording. Ask for evidence that is missing. Give your doubts before your answer.",
  [FINDER]: "Work out the final answer from the threads, in the form that the question asks for.",
};
const WORKER_DUTY = "Do the job that you are given. Put your source before your answer, and your finding inside it.";
/** The planner has all of them. */
const MEMBERS_THREAD_TOOLS = ["send_message", "wait_for_agent_messages"];

function isCompact(info: ModelInfo): boolean {
  return info.tool_calls === "schema" || info.window < 16_000;
}

/** A worker whose tools are all off is left out. Tools that belong to no specialty go to every worker. */
export function rosterFor(
  agent: { model: ModelInfo; tools: string[] },
  planner: { info: ModelInfo; choice: AttemptOptions["model"] },
  hasFiles: boolean,
): Roster {
  const compact = isCompact(agent.model);
  const common = agent.tools.filter((name) => !SPECIALTIES.some(({ tools }) => tools.includes(name)));
  const workers = SPECIALTIES.flatMap(({ name, does, tools }) => {
    const own = agent.tools.filter((tool) => tools.includes(tool));
    const isNeeded = name === "coder" || (own.length > 0 && (name !== "documents" || hasFiles || !compact));
    return isNeeded ? { name, does, tools: [...own, ...common], isWorker: true } : [];
  });
  const roles = [
    ...workers,
    { name: CRITIC, does: "checks claims", tools: [], isWorker: false },
    { name: FINDER, does: "words the final answer", tools: [], isWorker: false },
    { name: PLANNER, does: "plans", tools: [], isWorker: false },
  ];
  const members = roles.map(({ name, does, tools, isWorker }): Member => {
    const model = name === PLANNER ? planner.info : agent.model;
    const plain = compact || isCompact(model);
    const role = `You are ${name} in a team:\n${directoryOf(roles)}\n${DUTIES[name] ?? WORKER_DUTY} Your last reply is posted on the thread.`;
    const options = {
      model: name === PLANNER ? planner.choice : undefined,
      prompt: (own: string): string => (plain ? own : `${own}\n\n${role}`),
      // An attachment's content is long, so only those who work on it get it.
      previewFiles: isWorker && name !== "web",
    };
    const talks = (tool: string): boolean => !plain && (name === PLANNER || MEMBERS_THREAD_TOOLS.includes(tool));
    return { name, does, isWorker, model, tools, options, talks };
  });
  return { members, compact: compact || isCompact(planner.info) };
}

export function directoryOf(members: readonly Pick<Member, "name" | "does">[]): string {
  return members.map(({ name, does }) => `- ${name}: ${does}`).join("\n");
}
