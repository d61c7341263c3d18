import type { Model, ModelReply, Prompt } from "../contract/model.js";
import type { Emit, EventOf } from "../contract/trace.js";
import type { Dialect } from "./adapters/adapter.js";
import { chatMessages, chatTools } from "./adapters/chat.js";

/** Puts a request in the trace, in the form of chat completions whatever the wire format. Call it as it is sent. */
export function traceRequest({ messages, tools }: Prompt, emit: Emit, dialect?: Dialect): void {
  emit({ type: "context", messages: chatMessages(messages, dialect), tools: chatTools(tools) });
}

/** Adds a reply that may be the last to the traced request, as it would be sent back. Any other is in the next request. */
export function withTracedReplies(model: Model): Model {
  return {
    info: model.info,
    async reply(prompt, context): Promise<ModelReply> {
      let sent: EventOf<"context"> | undefined;
      const emit: Emit = (event) => {
        if (event.type === "context") sent = event;
        context.emit(event);
      };
      const reply = await model.reply(prompt, { ...context, emit });
      if (sent && (reply.calls.length === 0 || prompt.answerNow))
        context.emit({ ...sent, messages: [...sent.messages, ...chatMessages([reply.message])] });
      return reply;
    },
  };
}
