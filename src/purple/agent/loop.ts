import { hasMarkedAnswer } from "../../core/answers/extract.js";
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
    else if (reply.cut || !reply.text) session.askAgain(reply);
    else if (session.takesProse || hasMarkedAnswer(reply.text) || isBareAnswer(reply.text)) {
      return { reply: reply.text, endedBy: "answer" };
    } else session.askForAnswer(reply);
  }
}

/** Longer than any answer that a question asks for. */
const MAX_BARE_CHARS = 240;

const SIGNS_OF_PROSE = [
  // Several lines, a label such as "Answer:", markup, or a sentence's end in Chinese or Japanese.
  /\n|\p{L}[:：](\s|$)|\*\*|`|\\boxed|\$.+\$|[。！？]/u,
  // A sentence's end after three words or more, in any language.
  /^\S+(\s+\S+){2,}[.!?…]["”)]?$/,
  /\b(answer|is|are|was|were|has|have|had|equals|cannot|unable|sorry|let me|(it|that|there)['’]s)\b.*\S|\bI['’ ][a-z]/i,
];

/** Whether a reply that marks no answer can be scored as it stands. A wrong "no" costs only one more call. */
function isBareAnswer(reply: string): boolean {
  return reply.length < MAX_BARE_CHARS && !SIGNS_OF_PROSE.some((sign) => sign.test(reply));
}
