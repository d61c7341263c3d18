import { extractAnswer } from "../../../core/answers/extract.js";
import { GaiaError } from "../../../core/contract/errors.js";
import type { Model } from "../../../core/contract/model.js";
import type { Question } from "../../../core/contract/solver.js";
import type { Tool } from "../../../core/contract/tool.js";
import type { LoopLimits } from "../../agent/limits.js";
import { runLoop } from "../../agent/loop.js";
import type { Agent, LoopContext } from "../../agent/session.js";

export interface Briefing {
  /** The threads as this member sees them. */
  threads: string;
  /** What it is to do now, where the question alone does not say. */
  cue: string | undefined;
}

export interface Report {
  answer: string;
  /** The whole reply, without its tags. */
  text: string;
}

/** One run of the loop by one member. It starts afresh each time: all that a member remembers is on the threads. */
export async function runMember(agent: Agent, context: LoopContext, { threads, cue }: Briefing): Promise<Report> {
  const { question } = context;
  const text = [threads ? `Your team's threads:\n${threads}\n\nQuestion: ${question.text}` : question.text, cue];
  const { reply } = await runLoop(
    { ...agent, tools: agent.tools.map((tool) => forQuestion(tool, question)) },
    { ...context, question: { ...question, text: text.filter(Boolean).join("\n\n") } },
  );
  return { answer: extractAnswer(reply), text: reply.replace(/<\/?answer>/gi, "").trim() };
}

/** The leak guard and memory must go by the task's own words, not by the briefing. */
function forQuestion(tool: Tool, question: Question): Tool {
  return {
    ...tool,
    run: (input, context) => tool.run(input, { ...context, question }),
    brief: async (context) => (await tool.brief?.({ ...context, question })) ?? null,
  };
}

/** The step and the time that a budget keeps for a last call are the whole team's, so no member may spend them. */
export function withoutLastCall(model: Model, limits: LoopLimits): Model {
  return {
    info: model.info,
    async reply(prompt, context) {
      if (prompt.answerNow && limits.reached()) throw new GaiaError("The team's budget is spent.");
      return model.reply(prompt, { ...context, signal: limits.workSignal });
    },
  };
}
