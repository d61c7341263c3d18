import { hasMarkedAnswer } from "../../core/answers/extract.js";
import { isBareAnswer } from "./bare-answer.js";
import { type Agent, type Ending, type LoopContext, Session } from "./session.js";

/** The agent: ask the model, run the tools it calls, and repeat until it answers or a limit asks for its answer. */
export async function runLoop(agent: Agent, context: LoopContext): Promise<Ending> {
  const session = await Session.open(agent, context);

  for (;;) {
    const limit = session.limitReached();
    if (limit) return session.lastCall(limit);

    const reply = await session.ask();
    if ("limit" in reply) return session.lastCall(reply.limit);

    if (reply.calls.length > 0) await session.runCalls(reply);
    else if (reply.isNotes) await session.keepNotes(reply);
    else if (reply.cut) session.askAfterCut(reply);
    else if (!reply.text) session.nudge();
    else if (session.takesProse || hasMarkedAnswer(reply.text) || isBareAnswer(reply.text)) {
      return { reply: reply.text, endedBy: "answer" };
    } else session.askForAnswer(reply);
  }
}
