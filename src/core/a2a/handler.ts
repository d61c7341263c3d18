import {
  type AgentCard,
  type GetTaskRequest,
  type Message,
  type SendMessageRequest,
  type StreamResponse,
  type SubscribeToTaskRequest,
  Task,
} from "@a2a-js/sdk";
import { DefaultRequestHandler, type ServerCallContext } from "@a2a-js/sdk/server";
import { callerOf } from "./caller.js";
import { BoundedTaskStore } from "./task-store.js";
import type { Tasks } from "./tasks.js";
import { relayedTask } from "./trace-relay.js";

const COMPLETED = { state: "TASK_STATE_COMPLETED" };

/** The SDK's handler, made to mark callers and to keep attachments out of the copies and echoes that it makes. */
export class RequestHandler extends DefaultRequestHandler {
  constructor(
    card: AgentCard,
    private readonly tasks: Tasks,
    private readonly store = new BoundedTaskStore(),
  ) {
    super(card, store, tasks);
  }

  override sendMessage(request: SendMessageRequest, context: ServerCallContext): Promise<Message | Task> {
    callerOf(context).style = request.configuration?.returnImmediately ? "polling" : "blocking";
    return super.sendMessage(this.#withoutParts(request, context), context);
  }

  override sendMessageStream(
    request: SendMessageRequest,
    context: ServerCallContext,
  ): AsyncGenerator<StreamResponse, void, undefined> {
    return super.sendMessageStream(this.#withoutParts(request, context), context);
  }

  override async getTask(request: GetTaskRequest, context: ServerCallContext): Promise<Task> {
    const metadata = relayedTask(request.id);
    if (metadata) return Task.fromJSON({ id: request.id, contextId: request.id, status: COMPLETED, metadata });
    this.tasks.keepAlive(request.id);
    return super.getTask(request, context);
  }

  override resubscribe(
    request: SubscribeToTaskRequest,
    context: ServerCallContext,
  ): AsyncGenerator<StreamResponse, void, undefined> {
    this.tasks.keepAlive(request.id, callerOf(context));
    return super.resubscribe(request, context);
  }

  /**
   * Each message starts a task of its own: no task here ever waits for input. The id of an unknown task stays in the
   * message, so that the SDK refuses it with TaskNotFound.
   */
  #withoutParts(request: SendMessageRequest, context: ServerCallContext): SendMessageRequest {
    const { message } = request;
    if (!message) return request;
    callerOf(context).message = { ...message, metadata: { ...request.metadata, ...message.metadata } };
    const taskId = this.store.has(message.taskId) ? "" : message.taskId;
    return { ...request, message: { ...message, parts: [], metadata: undefined, taskId, referenceTaskIds: [] } };
  }
}
