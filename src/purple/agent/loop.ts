import { hasMarkedAnswer } from "../../core/answers/marked.js";
import type { EndedBy } from "../../core/contract/solver.js";
import { type Agent, type Assignment, Session } from "./session.js";

export interface Ending {
  reply: string;
  endedBy: EndedBy;
}

/** A reply this long is no bare answer, so without a marked one it would be scored wrong for its form alone. */
const PROSE_CHARS = 240;

/** The agent: ask the model, run the tools it calls, and repeat until it answers or a limit asks for its answer. */
export async function runLoop(agent: Agent, assignment: Assignment): Promise<Ending> {
  const session = await Session.open(agent, assignment);

  for (;;) {
    const limit = session.limitReached();
    if (limit) return session.lastCall(limit);

    const reply = await session.ask();
    if ("limit" in reply) return session.lastCall(reply.limit);

    if (reply.calls.length > 0) await session.runCalls(reply);
    else if (!reply.text) session.nudge();
    else if (hasMarkedAnswer(reply.text) || (reply.text.length < PROSE_CHARS && !reply.cutOff)) {
      return { reply: reply.text, endedBy: "answer" };
    } else return session.lastCall("answer", reply);
  }
}
