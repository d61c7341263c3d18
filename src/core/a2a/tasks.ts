import { randomUUID } from "node:crypto";
import {
  type AgentCard,
  type ListTasksResponse,
  type Message,
  type SendMessageRequest,
  Task,
  TaskState,
} from "@a2a-js/sdk";
import * as errors from "@a2a-js/sdk/errors";
import type { A2ARequestHandler, ServerCallContext, User } from "@a2a-js/sdk/server";
import { LRUCache } from "lru-cache";
import { GaiaError, messageOf } from "../contract/errors.js";
import type { Attachment } from "../contract/solver.js";
import type { Log } from "../log.js";
import { Scope } from "../process/waiting.js";
import { redactor } from "../settings/secrets.js";
import type { ServiceSettings } from "../settings/settings.js";
import { type Asked, abandoned, askedIn } from "./metadata.js";
import { filesIn, textIn } from "./parts.js";
import { type ByMessage, TaskUpdater, type Updates } from "./task-updater.js";
import { relayedTask } from "./trace-relay.js";

export interface Incoming {
  text: string;
  files: Attachment[];
  asked: Asked;
  contextId: string;
  /** The caller waits on one silent connection. */
  blocking: boolean;
  /** Aborts on cancel, when the caller is gone, and when the service stops. */
  signal: AbortSignal;
}

export interface TaskRules {
  settings: ServiceSettings;
  log: Log;
  /** It ends the task through the updater. If it throws, the task fails. */
  handle(incoming: Incoming, task: TaskUpdater): Promise<void>;
  /** Seconds for which work goes on after a streaming caller drops, so that it can come back. */
  abandonAfter: number;
  /** Answer with a Message where the caller blocks, or where our evaluator has had no update yet. */
  repliesByMessage?: boolean;
}

/** One HTTP request, which the SDK hands on as its user. */
export interface Caller extends User {
  /** Calls back if the connection drops before the response is complete. */
  onGone(callback: () => void): void;
}

interface Running {
  scope: Scope;
  updater: TaskUpdater;
  done?: Promise<void>;
  /** The last caller to show interest, unless that was a poll. */
  listener?: Caller | undefined;
  abandon?: NodeJS.Timeout;
}

const COMPLETED = { state: "TASK_STATE_COMPLETED" };
const noPush = (): Promise<never> => Promise.reject(new errors.PushNotificationNotSupportedError());

/**
 * A2A's methods, over the work in progress. The SDK's own handler stops no work on a cancel or a disconnect, keeps every
 * task for good, and copies a task with its attachments for each update.
 */
export class Tasks implements A2ARequestHandler {
  readonly #running = new Map<string, Running>();
  /** As JSON, for callers that poll. */
  readonly #finished = new LRUCache<string, string>({
    max: 1000,
    maxSize: 32e6,
    sizeCalculation: (json) => json.length,
  });

  constructor(
    private readonly card: AgentCard,
    private readonly rules: TaskRules,
  ) {}

  get count(): number {
    return this.#running.size;
  }

  readonly getAgentCard = async (): Promise<AgentCard> => this.card;
  readonly getAuthenticatedExtendedAgentCard = (): Promise<never> =>
    Promise.reject(new errors.UnsupportedOperationError("This agent has no extended card."));
  readonly createTaskPushNotificationConfig = noPush;
  readonly getTaskPushNotificationConfig = noPush;
  readonly listTaskPushNotificationConfigs = noPush;
  readonly deleteTaskPushNotificationConfig = noPush;

  /** Lists nothing: tasks hold gated text, and only the caller that knows a task's id may see it. */
  async listTasks(): Promise<ListTasksResponse> {
    return { tasks: [], nextPageToken: "", pageSize: 0, totalSize: 0 };
  }

  async sendMessage(request: SendMessageRequest, { user }: ServerCallContext): Promise<Message | Task> {
    const style = request.configuration?.returnImmediately ? "polling" : "blocking";
    const { updater, updates } = this.#start(request, user as Caller, style);
    for await (const _ of updates) if (style === "polling") break;
    return updater.reply ?? updater.task;
  }

  sendMessageStream(request: SendMessageRequest, { user }: ServerCallContext): Updates {
    return this.#start(request, user as Caller, "streaming").updates;
  }

  async *resubscribe({ id }: { id: string }, { user }: ServerCallContext): Updates {
    const value = this.#find(id);
    const updater = this.#running.get(id)?.updater;
    if (!updater || updater.hasEnded) throw new errors.UnsupportedOperationError(`Task ${id} has ended.`);
    this.#keepAlive(id, user as Caller);
    const updates = updater.updates();
    yield { payload: { $case: "task", value } };
    yield* updates;
  }

  async getTask({ id }: { id: string }): Promise<Task> {
    const metadata = relayedTask(id);
    if (metadata) return Task.fromJSON({ id, contextId: id, status: COMPLETED, metadata });
    this.#keepAlive(id);
    return this.#find(id);
  }

  async cancelTask({ id }: { id: string }): Promise<Task> {
    const running = this.#running.get(id);
    running?.updater.cancel();
    running?.scope.abort(new GaiaError("The task was cancelled."));
    const task = this.#find(id);
    if (task.status?.state === TaskState.TASK_STATE_CANCELED) return task;
    throw new errors.TaskNotCancelableError(`Task not cancelable: ${id}`);
  }

  /** Stops all work, and waits until each task has told its caller. */
  async stop(): Promise<void> {
    const all = [...this.#running.values()];
    for (const { scope } of all) scope.abort(abandoned("The service is stopping."));
    await Promise.all(all.map(({ done }) => done));
  }

  #find(id: string): Task {
    if (!id.trim()) throw new errors.RequestMalformedError("Task ID is required");
    const task = this.#running.get(id)?.updater.task ?? JSON.parse(this.#finished.get(id) ?? "null");
    if (task) return task;
    throw new errors.TaskNotFoundError(`Task not found: ${id}`);
  }

  /** Each message starts a task of its own, even one that names an earlier task: no task here ever waits for input. */
  #start(
    { message, metadata }: SendMessageRequest,
    caller: Caller,
    style: "blocking" | "polling" | "streaming",
  ): { updater: TaskUpdater; updates: Updates } {
    if (!message?.messageId) throw new errors.RequestMalformedError("message.messageId is required.");
    if (message.taskId) this.#find(message.taskId);
    const asked = askedIn({ ...metadata, ...message.metadata });
    const [contextId, blocking] = [message.contextId || randomUUID(), style === "blocking"];
    const ways = { blocking: "always", polling: "never", streaming: asked.brief ? "quick" : "never" } as const;
    const byMessage: ByMessage = this.rules.repliesByMessage ? ways[style] : "never";
    const updater = new TaskUpdater(contextId, byMessage, (error) => this.#explain(error));
    const [scope, updates] = [new Scope(), updater.updates()];
    const running: Running = { scope, updater };
    this.#running.set(updater.task.id, running);
    if (blocking) caller.onGone(() => scope.abort(abandoned()));
    else this.#keepAlive(updater.task.id, caller);
    if (byMessage === "never") updater.working();
    const question = { text: textIn(message.parts), files: filesIn(message.parts) };
    running.done = this.#run({ ...question, asked, contextId, blocking, signal: scope.signal }, running);
    return { updater, updates };
  }

  async #run(incoming: Incoming, running: Running): Promise<void> {
    const { updater } = running;
    const heartbeat = setInterval(() => updater.working(), this.rules.settings.heartbeat * 1000);
    await this.rules.handle(incoming, updater).catch((error: unknown) => updater.fail(error));
    clearInterval(heartbeat);
    clearTimeout(running.abandon);
    this.#running.delete(updater.task.id);
    if (updater.isOpen) this.#finished.set(updater.task.id, JSON.stringify(updater.task));
  }

  /** Someone still wants this task. A `listener` stays connected to it, and is missed when it drops. */
  #keepAlive(id: string, listener?: Caller): void {
    const running = this.#running.get(id);
    if (!running) return;
    clearTimeout(running.abandon);
    running.listener = listener;
    listener?.onGone(() => {
      // A proxy may drop its side of a broken stream long after the caller has come back another way.
      if (running.listener !== listener || !this.#running.has(id)) return;
      const grace = running.updater.isOpen ? this.rules.abandonAfter : 0;
      running.abandon = setTimeout(() => running.scope.abort(abandoned()), grace * 1000);
    });
  }

  #explain(error: unknown): string {
    if (error instanceof GaiaError) this.rules.log.warn(error.message);
    else this.rules.log.error({ err: error }, "A task failed.");
    return redactor(this.rules.settings.host)(messageOf(error)).slice(0, 2000) || "The task failed.";
  }
}
