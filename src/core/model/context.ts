import type { Message, Model, ModelReply, ModelRequest } from "../contract/model.js";
import type { ChatMessage, Emit, EventOf } from "../contract/trace.js";
import { chatMessages, chatTools, type Dialect } from "./adapters/chat.js";

/** Puts a request in the trace, in the form of chat completions whatever the wire format. Call it as it is sent. */
export function traceRequest({ messages, tools, emit }: ModelRequest, dialect?: Dialect): void {
  emit({ type: "context", messages: chatForm(messages, dialect), tools: chatTools(tools) });
}

/** Adds each reply to the traced request, so that a trace also holds the last one as it would be sent back. */
export function withTracedReplies(model: Model): Model {
  return {
    info: model.info,
    async reply(request): Promise<ModelReply> {
      let sent: EventOf<"context"> | undefined;
      const emit: Emit = (event) => {
        if (event.type === "context") sent = event;
        request.emit(event);
      };
      const reply = await model.reply({ ...request, emit });
      if (sent) request.emit({ ...sent, messages: [...sent.messages, ...chatForm([reply.message])] });
      return reply;
    },
  };
}

function chatForm(messages: readonly Message[], dialect?: Dialect): ChatMessage[] {
  return chatMessages(messages, dialect).map((message) => ({ ...message, role: String(message.role) }));
}
