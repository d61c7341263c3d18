import { StringDecoder } from "node:string_decoder";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { type Json, recordOf, strictJson } from "../text/json.js";

/** A server-sent event, with its data parsed. */
export interface StreamEvent extends EventSourceMessage {
  json: Json;
}

/** Stands for the `[DONE]` line of chat completions. */
export const DONE: Json = { type: "done" };

/** Gives the events that each chunk of bytes completes. */
export function eventReader(): (chunk: Uint8Array) => StreamEvent[] {
  const events: StreamEvent[] = [];
  const decoder = new StringDecoder();
  const parser = createParser({
    onEvent: (event) =>
      events.push({ ...event, json: event.data === "[DONE]" ? DONE : recordOf(strictJson(event.data)) }),
  });
  return (chunk) => {
    parser.feed(decoder.write(chunk));
    return events.splice(0);
  };
}
