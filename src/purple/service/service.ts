import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { sumBy } from "es-toolkit";
import { LRUCache } from "lru-cache";
import { readCardFile } from "../../core/a2a/card.js";
import { type ListenOptions, type Service, serveAgent } from "../../core/a2a/server.js";
import type { TaskUpdater } from "../../core/a2a/task-updater.js";
import type { Incoming } from "../../core/a2a/tasks.js";
import { TraceRelay } from "../../core/a2a/trace-relay.js";
import { AGENT_GRACE_SECONDS, withAttempt } from "../../core/attempt/context.js";
import { messageOf } from "../../core/contract/errors.js";
import type { AgentProfile } from "../../core/contract/profile.js";
import { defaults } from "../../core/contract/request.js";
import type { Question, Solver, Turn } from "../../core/contract/solver.js";
import type { Log } from "../../core/log.js";
import type { ServiceSettings } from "../../core/settings/settings.js";

interface PurpleOptions extends ListenOptions {
  settings: ServiceSettings;
  log: Log;
  profile?: () => Promise<AgentProfile>;
  /** Replaces these fields of the card file, for an agent that is not our executor. */
  card?: { name?: string; description?: string; version?: string };
  /** Seconds for a caller that waits on one silent connection and sent no limit. Such callers give up at 300. */
  blockingTimeout?: number;
  tracesDir?: string;
  /** Takes a caller's word for an attempt's earlier steps, and so runs their code. Only for a launcher's own executor. */
  restoresAttempts?: boolean;
}

const MAX_TURNS = 10;
const MAX_TURN_CHARS = 20_000;

export async function servePurple(solver: Solver, options: PurpleOptions): Promise<Service> {
  const { settings, log, tracesDir } = options;
  const card = { ...readCardFile("purple"), ...options.card };
  /** The latest turns of the latest conversations, without attachments. */
  const conversations = new LRUCache<string, Turn[]>({
    max: 1000,
    maxSize: 8_000_000,
    sizeCalculation: (turns, id) => id.length + sumBy(turns, ({ question, reply }) => question.length + reply.length),
  });
  if (tracesDir) await mkdir(tracesDir, { recursive: true });

  async function handle(incoming: Incoming, task: TaskUpdater): Promise<void> {
    if (incoming.files.length === 0 && isGreeting(incoming.text)) return task.answer(card.description);
    if (incoming.files.length === 0 && !incoming.text.trim()) return task.reject("The message holds no question.");
    const history = (): Turn[] => conversations.get(incoming.contextId) ?? [];
    const question = questionOf(incoming, history(), options);
    const trace = new TraceRelay((metadata) => task.working({ metadata }), incoming.asked);
    task.lastReport = () => trace.end({ error: undefined });
    const { emit, onWait, budget } = trace;
    try {
      const terms = { ...question.limits, signal: incoming.signal, emit, onWait, budget };
      const attempt = await withAttempt(terms, (context) => solver(question, context), AGENT_GRACE_SECONDS);
      const turn = { question: startOf(question.text), reply: startOf(attempt.reply) };
      conversations.set(incoming.contextId, [...history(), turn].slice(-MAX_TURNS));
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

function questionOf(incoming: Incoming, history: Turn[], options: PurpleOptions): Question {
  const { timeout, max_steps, max_wait, leak_marks, repeat, earlier } = incoming.asked;
  const usual = incoming.blocking ? (options.blockingTimeout ?? defaults.blockingTimeout) : defaults.timeout;
  return {
    text: incoming.text,
    files: incoming.files,
    limits: { timeout: timeout ?? usual, maxSteps: max_steps, maxWait: max_wait },
    history,
    conversation: incoming.contextId,
    leakMarks: leak_marks,
    repeat,
    ...(options.restoresAttempts && { earlier }),
  };
}

/** A copy, since a slice would keep the whole of a huge text alive. */
function startOf(text: string): string {
  return Buffer.from(text.slice(0, MAX_TURN_CHARS)).toString();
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
