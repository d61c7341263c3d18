import type { ChatMessage, TraceEvent } from "../../../core/contract/trace.js";
import { IMAGE_REF, mapImages, type Transcript, TranscriptReader } from "../../../core/contract/transcript.js";
import { answeringStep, type TimelineEntry, timelineOf } from "../../analysis/timeline.js";
import { type AttemptRow, questionOf, type StoredRun } from "../../store/records.js";
import { readWholeTrace } from "../../store/traces.js";

interface ChatExample extends Pick<Transcript, "messages" | "tools"> {
  metadata: Pick<AttemptRow, "task_id" | "repeat_index" | "is_correct"> & {
    /** False when the trace does not hold the requests, so that the messages were rebuilt from its steps. */
    as_sent: boolean;
  };
}

/** The last request of the conversation that gave the answer, with the reply to it. */
export function chatExample(run: StoredRun, row: AttemptRow): ChatExample {
  const trace = readWholeTrace(run, row);
  const sent = answeringTranscript(row, trace);
  const { task_id, repeat_index, is_correct } = row;
  const dataUrl = (url: string): string => {
    const image = trace.filter((event) => event.type === "image").find(({ hash }) => IMAGE_REF + hash === url);
    return image?.data === undefined ? url : `data:${image.mediaType};base64,${image.data}`;
  };
  return {
    messages: sent?.messages.map((message) => mapImages(message, dataUrl)) ?? rebuiltMessages(run, row, trace),
    tools: sent?.tools ?? [],
    metadata: { task_id, repeat_index, is_correct, as_sent: sent !== undefined },
  };
}

export function answeringTranscript(row: AttemptRow, trace: readonly TraceEvent[]): Transcript | undefined {
  const step = answeringStep(row, trace);
  const upToStep = step ? trace.slice(0, trace.indexOf(step)) : trace;
  const last = upToStep
    .filter((event) => event.type === "context")
    .findLast(({ member }) => !step || member === step.member);
  const reader = new TranscriptReader();
  let transcript: Transcript | undefined;
  for (const event of trace) {
    const change = reader.read(event);
    if (event.type === "context" && event.conversation === last?.conversation) transcript = change?.after;
  }
  return transcript;
}

function rebuiltMessages(run: StoredRun, row: AttemptRow, trace: readonly TraceEvent[]): ChatMessage[] {
  const member = answeringStep(row, trace)?.member;
  const messages = timelineOf(trace.filter((event) => event.member === member)).flatMap(messagesOf);
  if (messages[0]?.role !== "user") messages.unshift({ role: "user", content: questionOf(run, row) });
  if (row.reply !== null && messages.at(-1)?.role !== "assistant")
    messages.push({ role: "assistant", content: row.reply });
  return messages;
}

function messagesOf(entry: TimelineEntry): ChatMessage[] {
  if (entry.type === "input") return [{ role: "user", content: entry.text }];
  if (entry.type !== "model" || entry.purpose) return [];
  const tool_calls = entry.calls.map(({ id, ...call }) => ({ id, type: "function", function: call }));
  return [
    { role: "assistant", content: entry.text || null, ...(tool_calls.length > 0 && { tool_calls }) },
    ...entry.results.map(({ call, output }) => ({ role: "tool", tool_call_id: call.id, content: output })),
  ];
}
