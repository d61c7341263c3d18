import { randomUUID } from "node:crypto";
import { Role, type Task } from "@a2a-js/sdk";
import { GaiaError, messageOf } from "../contract/errors.js";
import { Failure, isTrouble } from "../contract/failure.js";
import type { Attachment } from "../contract/solver.js";
import { backoff, Scope, sleep } from "../process/waiting.js";
import type { Connection } from "./client.js";
import type { Metadata } from "./metadata.js";
import { filePart, message, textPart } from "./parts.js";
import { type OnUpdate, type TaskOutcome, TaskView } from "./task-view.js";

export interface Outgoing {
  text: string;
  files?: readonly Attachment[];
  metadata?: Metadata;
}

export interface Listener {
  signal: AbortSignal;
  onUpdate?: OnUpdate;
  /** Called with the reason when polls start to fail, and without when one succeeds again. */
  onContact?(reason?: string): void;
}

/** Other servers echo the request in a stream's first event, and the client refuses events over 4 MiB. */
const MAX_STREAMED_BYTES = 2_000_000;
const FIRST_EVENT_SECONDS = 0.7;
const POLL = { seconds: 60, tries: 7 };

/**
 * Sends one message in a new conversation and follows it to its end. A stream that breaks, as behind a proxy that
 * cuts silent connections, goes on by polling, so the work is not done twice. An abort cancels the task.
 */
export async function exchange(connection: Connection, outgoing: Outgoing, listener: Listener): Promise<TaskOutcome> {
  const task = new TaskView(listener.onUpdate);
  try {
    await send(connection, outgoing, task, listener.signal);
    await poll(connection, task, listener);
    return task.outcome();
  } catch (error) {
    await cancel(connection, task);
    listener.signal.throwIfAborted();
    if (error instanceof GaiaError) throw error;
    const cause = messageOf(error).slice(0, 300);
    if (/too large/i.test(cause)) throw new GaiaError(`The agent refused the request as too large: ${cause}`);
    throw new GaiaError(`The agent's reply is an error, or not A2A: ${cause}`);
  }
}

async function send(
  { client, sendStreaming, streams, ours }: Connection,
  outgoing: Outgoing,
  task: TaskView,
  signal: AbortSignal,
): Promise<void> {
  const { text, files = [], metadata } = outgoing;
  const streaming = streams && (ours || files.reduce((size, { bytes }) => size + bytes.length, 0) < MAX_STREAMED_BYTES);
  const request = {
    tenant: "",
    metadata: undefined,
    message: message(Role.ROLE_USER, [textPart(text), ...files.map(filePart)], { contextId: randomUUID(), metadata }),
    configuration: {
      acceptedOutputModes: [],
      taskPushNotificationConfig: undefined,
      historyLength: 1,
      returnImmediately: !streaming,
    },
  };
  if (!streaming) return task.take(await (await client()).sendMessage(request, { signal }));
  signal.throwIfAborted();
  // Only with the task's id can we cancel it and learn what it used, and our agent's first event may be on its way.
  using call = new Scope().abortSoonAfter(signal, () => (ours && !task.id ? FIRST_EVENT_SECONDS : 0));
  try {
    for await (const event of sendStreaming(request, call)) {
      task.apply(event);
      signal.throwIfAborted();
      // Our own stream ends by itself, which keeps its connection for the next task. Another's may stay open.
      if (task.ended && !ours) break;
    }
    if (!task.id && !task.ended) throw new Failure("broken", "The agent closed the stream without a reply.");
  } catch (error) {
    const canPoll = task.id && (isTrouble(error) || /SSE .*exceed/i.test(messageOf(error)));
    if (!task.ended && (!canPoll || signal.aborted)) throw error;
  }
}

async function poll(connection: Connection, task: TaskView, { signal, onContact }: Listener): Promise<void> {
  for (const started = performance.now(); !task.ended; ) {
    await sleep(Math.min(50 + (performance.now() - started) / 10, 5000), signal);
    const latest = await fetchTask(connection, task.id, signal, { ...POLL, onContact }).catch((error: unknown) => {
      const isLost = /not found/i.test(messageOf(error));
      throw isLost ? new Failure("broken", "The agent lost the task. Was it restarted?") : error;
    });
    task.take(latest);
  }
}

/** Asks for a task, and again after the agent's trouble. A silence of `seconds` is such trouble. */
export async function fetchTask(
  { client }: Connection,
  id: string,
  signal: AbortSignal,
  { seconds = 30, tries = 4, onContact }: Partial<typeof POLL> & Pick<Listener, "onContact"> = {},
): Promise<Task> {
  for (let failures = 0; ; await sleep(backoff(failures, 200, 5000), signal)) {
    using call = new Scope(signal).abortAfter(seconds, new Failure("broken", "The agent does not answer."));
    try {
      const task = await (await client()).getTask({ tenant: "", id, historyLength: 1 }, { signal: call.signal });
      if (failures > 0) onContact?.();
      return task;
    } catch (error) {
      if (!isTrouble(error) || ++failures === tries) throw error;
      if (failures === 1) onContact?.(messageOf(error));
    }
  }
}

/** Many agents refuse to cancel, and a hung one does not answer, so this waits only briefly. Ours tells what it had used. */
async function cancel({ client }: Connection, task: TaskView): Promise<void> {
  if (!task.id || task.ended) return;
  const request = { tenant: "", id: task.id, metadata: undefined };
  await client()
    .then((sdk) => sdk.cancelTask(request, { signal: AbortSignal.timeout(1000) }))
    .then((last) => task.take(last))
    .catch(() => {});
}

/** Whether the agent answers a call at all. It is asked for a task that does not exist, which costs it nothing. */
export function answersCalls(connection: Connection, signal: AbortSignal): Promise<boolean> {
  return fetchTask(connection, randomUUID(), signal, { seconds: 10, tries: 1 }).then(
    () => true,
    (error: unknown) => !(isTrouble(error) || signal.aborted),
  );
}
