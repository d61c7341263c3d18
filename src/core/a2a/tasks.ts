import type { AgentExecutor, ExecutionEventBus, RequestContext } from "@a2a-js/sdk/server";
import { GaiaError, messageOf } from "../contract/errors.js";
import type { Attachment } from "../contract/solver.js";
import type { Log } from "../log.js";
import { Scope } from "../process/waiting.js";
import { redactor } from "../settings/secrets.js";
import type { ServiceSettings } from "../settings/settings.js";
import { type Caller, callerOf } from "./caller.js";
import { type Asked, abandoned, askedIn } from "./metadata.js";
import { filesIn, textIn } from "./parts.js";
import { TaskUpdater } from "./task-updater.js";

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

interface Running {
  scope: Scope;
  updater: TaskUpdater;
  done: Promise<void>;
  /** The last caller to show interest, unless that was a poll. */
  listener?: Caller | undefined;
  abandon?: NodeJS.Timeout;
}

/** The work in progress. The SDK stops none of it on a cancel or a disconnect. */
export class Tasks implements AgentExecutor {
  readonly #running = new Map<string, Running>();

  constructor(private readonly rules: TaskRules) {}

  get count(): number {
    return this.#running.size;
  }

  async execute({ taskId, contextId, context }: RequestContext, bus: ExecutionEventBus): Promise<void> {
    const caller = callerOf(context);
    const blocking = caller.style === "blocking";
    const { parts = [], metadata } = caller.message ?? {};
    const asked = askedIn(metadata);
    const mayBeQuick = caller.style === "streaming" && asked.brief;
    const byMessage = !this.rules.repliesByMessage ? "never" : blocking ? "always" : mayBeQuick ? "quick" : "never";
    const updater = new TaskUpdater({ taskId, contextId, bus, byMessage, explain: (error) => this.#explain(error) });
    const scope = new Scope();
    const { signal } = scope;
    const incoming = { text: textIn(parts), files: filesIn(parts), asked, contextId, blocking, signal };

    if (byMessage === "never") updater.working();
    const heartbeat = setInterval(() => updater.working(), this.rules.settings.heartbeat * 1000);
    const done = this.rules.handle(incoming, updater).catch((error: unknown) => updater.fail(error));
    const running: Running = { scope, updater, done };
    this.#running.set(taskId, running);
    if (blocking) caller.onGone(() => scope.abort(abandoned()));
    else this.keepAlive(taskId, caller);

    await done;
    clearInterval(heartbeat);
    clearTimeout(running.abandon);
    this.#running.delete(taskId);
  }

  /** Someone still wants this task. A `listener` stays connected to it, and is missed when it drops. */
  keepAlive(taskId: string, listener?: Caller): void {
    const running = this.#running.get(taskId);
    if (!running) return;
    clearTimeout(running.abandon);
    running.listener = listener;
    listener?.onGone(() => {
      // A proxy may drop its side of a broken stream long after the caller has come back another way.
      if (running.listener !== listener || !this.#running.has(taskId)) return;
      const grace = running.updater.isOpen ? this.rules.abandonAfter : 0;
      running.abandon = setTimeout(() => running.scope.abort(abandoned()), grace * 1000);
    });
  }

  async cancelTask(taskId: string, bus: ExecutionEventBus): Promise<void> {
    const running = this.#running.get(taskId);
    if (!running) return bus.finished();
    running.updater.cancel();
    running.scope.abort(new GaiaError("The task was cancelled."));
  }

  /** Stops all work, and waits until each task has told its caller. */
  async stop(): Promise<void> {
    const all = [...this.#running.values()];
    for (const { scope } of all) scope.abort(abandoned("The service is stopping."));
    await Promise.all(all.map(({ done }) => done));
  }

  #explain(error: unknown): string {
    if (error instanceof GaiaError) this.rules.log.warn(error.message);
    else this.rules.log.error({ err: error }, "A task failed.");
    return redactor(this.rules.settings.host)(messageOf(error)).slice(0, 2000) || "The task failed.";
  }
}
