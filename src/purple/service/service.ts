import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { readCardFile } from "../../core/a2a/card.js";
import { type ListenOptions, type Service, serveAgent } from "../../core/a2a/server.js";
import type { TaskUpdater } from "../../core/a2a/task-updater.js";
import type { Incoming } from "../../core/a2a/tasks.js";
import { TraceRelay } from "../../core/a2a/trace-relay.js";
import { AGENT_GRACE_SECONDS, withAttempt } from "../../core/attempt/context.js";
import { messageOf } from "../../core/contract/errors.js";
import type { AgentProfile } from "../../core/contract/profile.js";
import { defaults } from "../../core/contract/request.js";
import type { Question, Solver } from "../../core/contract/solver.js";
import type { Log } from "../../core/log.js";
import type { ServiceSettings } from "../../core/settings/settings.js";
import { Conversations } from "./conversations.js";

export interface PurpleOptions extends ListenOptions {
  settings: ServiceSettings;
  log: Log;
  profile?: () => Promise<AgentProfile>;
  /** Replaces these fields of the card file, for an agent that is not our executor. */
  card?: { name?: string; description?: string; version?: string };
  /** Seconds for a caller that waits on one silent connection and sent no limit. Such callers give up at 300. */
  blockingTimeout?: number;
  /** Keeps each task's trace here. */
  tracesDir?: string;
  /** Takes a caller's word for an attempt's earlier steps, and so runs their code. Only for a launcher's own executor. */
  restoresAttempts?: boolean;
}

/** Puts any Solver on A2A. */
export async function servePurple(solver: Solver, options: PurpleOptions): Promise<Service> {
  const { settings, log, tracesDir } = options;
  const card = { ...readCardFile("purple"), ...options.card };
  const conversations = new Conversations();
  if (tracesDir) await mkdir(tracesDir, { recursive: true });

  async function handle(incoming: Incoming, task: TaskUpdater): Promise<void> {
    if (incoming.files.length === 0 && isGreeting(incoming.text)) return task.answer(card.description);
    if (incoming.files.length === 0 && !incoming.text.trim()) return task.reject("The message holds no question.");
    const question = questionOf(incoming, conversations, options);
    const trace = new TraceRelay((metadata) => task.working({ metadata }), incoming.asked);
    task.lastReport = () => trace.end({ error: undefined });
    const { emit, onWait, budget } = trace;
    try {
      const terms = { ...question.limits, signal: incoming.signal, emit, onWait, budget };
      const attempt = await withAttempt(terms, (context) => solver(question, context), AGENT_GRACE_SECONDS);
      conversations.add(incoming.contextId, { question: question.text, reply: attempt.reply });
      if (tracesDir) await keepTrace(tracesDir, trace, log);
      log.info({ context: incoming.contextId, ended_by: attempt.endedBy, usage: attempt.usage }, "answered");
      task.answer(attempt.reply, trace.end(attempt));
    } catch (error) {
      if (tracesDir) await keepTrace(tracesDir, trace, log);
      task.fail(error, trace.end({ error }));
    }
  }

  const mostTasks = settings.maxTasks;
  return serveAgent({ ...options, card, handle, mostTasks, abandonAfter: 3, repliesByMessage: true });
}

function questionOf(incoming: Incoming, conversations: Conversations, options: PurpleOptions): Question {
  const { timeout, max_steps, max_wait, leak_marks, repeat, earlier } = incoming.asked;
  const usual = incoming.blocking ? (options.blockingTimeout ?? defaults.blockingTimeout) : defaults.timeout;
  return {
    text: incoming.text,
    files: incoming.files,
    limits: { timeout: timeout ?? usual, maxSteps: max_steps, maxWait: max_wait },
    history: conversations.of(incoming.contextId),
    conversation: incoming.contextId,
    leakMarks: leak_marks,
    repeat,
    ...(options.restoresAttempts && { earlier }),
  };
}

/** The platform's test greets an agent and wants a reply within seconds, with or without a model. */
function isGreeting(text: string): boolean {
  return text.length < 40 && /^(hello|hi|hey|greetings|ping)( there)?[\s!.?]*$/i.test(text.trim());
}

async function keepTrace(dir: string, { entries }: TraceRelay, log: Log): Promise<void> {
  const name = `${new Date().toISOString().replaceAll(":", "-")}-${randomUUID().slice(0, 8)}.ndjson`;
  await writeFile(join(dir, name), entries.map(({ event }) => `${JSON.stringify(event)}\n`).join("")).catch(
    (error: unknown) => log.warn(`Cannot keep a trace: ${messageOf(error)}`),
  );
}
