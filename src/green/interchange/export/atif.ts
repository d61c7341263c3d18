import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { EventOf } from "../../../core/contract/trace.js";
import { isRecord, strictJson } from "../../../core/text/json.js";
import { modelName } from "../../analysis/summary.js";
import { type Step, type TimelineEntry, timelineOf } from "../../analysis/timeline.js";
import { noteWording } from "../../analysis/trace-wording.js";
import { refuseRunFile, wellFormed, writeExport } from "../../store/files.js";
import { type AttemptRow, questionOf, type StoredRun } from "../../store/records.js";
import { escapeTaskId, imageName, imagePath, readImage, readTrace } from "../../store/traces.js";
import { answeringTranscript } from "./openai.js";

// Harbor's Agent Trajectory Interchange Format. Its validator refuses unknown fields, so ours go in `extra`.

type Fields = Record<string, unknown>;

/** Writes `<task id>.<repeat>.json` for each row, and the images that they refer to. */
export function writeTrajectories(run: StoredRun, rows: readonly AttemptRow[], dir: string): void {
  refuseRunFile(join(dir, "images"));
  const isNew = !existsSync(dir) || readdirSync(dir).length === 0;
  if (isNew) writeExport(join(dir, ".gitignore"), "# These hold gated questions and answers.\n*\n");
  const imagePart = (image: EventOf<"image">): Fields[] => {
    const [name, bytes] = [imageName(image), readImage(run.dir, image)];
    if (!bytes || name.endsWith(".bin")) return [{ type: "text", text: "[An image that cannot be exported.]" }];
    if (!existsSync(imagePath(dir, name))) writeExport(imagePath(dir, name), bytes);
    return [{ type: "image", source: { media_type: image.mediaType, path: `images/${name}` } }];
  };
  for (const row of rows) {
    const json = JSON.stringify(trajectoryOf(run, row, imagePart), wellFormed, 2);
    writeExport(join(dir, `${escapeTaskId(row.task_id)}.${row.repeat_index}.json`), `${json}\n`);
  }
}

function trajectoryOf(run: StoredRun, row: AttemptRow, imagePart: (image: EventOf<"image">) => Fields[]): Fields {
  const trace = readTrace(run, row);
  const entries = timelineOf(trace).filter((entry) => entry.type !== "input" || entry.kind !== "tools");
  const hasPrompt = trace.some(({ type }) => type === "prompt");
  const hasSteps = trace.some(({ type }) => type === "model");
  const steps = [
    ...(hasPrompt ? [] : [{ source: "user", message: questionOf(run, row) }]),
    ...entries.map((entry) => ({
      timestamp: new Date(entry.at ?? Number.NaN).toJSON() ?? undefined,
      ...stepOf(entry, imagePart),
    })),
    ...(hasSteps || row.reply === null ? [] : [{ source: "agent", message: row.reply }]),
  ];
  const { card } = run.environment.agent;
  const { task_id, repeat_index, level, is_correct, status, predicted_answer, error, usage } = row;
  return {
    schema_version: "ATIF-v1.6",
    session_id: `${basename(run.dir)}/${task_id}/${repeat_index}`,
    agent: {
      name: card?.name ?? "unknown",
      version: card?.version ?? "unknown",
      model_name: modelName(run.environment),
      tool_definitions: answeringTranscript(row, trace)?.tools,
    },
    steps: steps.map((step, at) => ({ step_id: at + 1, ...step })),
    final_metrics: {
      total_prompt_tokens: whole(usage?.prompt_tokens),
      total_completion_tokens: whole(usage?.completion_tokens),
      total_cached_tokens: whole(usage?.cached_tokens),
      total_cost_usd: usage?.cost,
      total_steps: steps.length,
    },
    extra: { task_id, repeat_index, level, is_correct, status, predicted_answer, error },
  };
}

function whole(count: number | null | undefined): number | undefined {
  return typeof count === "number" ? Math.round(count) : undefined;
}

function stepOf(entry: TimelineEntry, imagePart: (image: EventOf<"image">) => Fields[]): Fields {
  const { member } = entry;
  switch (entry.type) {
    case "input": {
      const { kind, text, images } = entry;
      const message = images.length > 0 ? [{ type: "text", text }, ...images.flatMap(imagePart)] : text;
      return { source: kind === "prompt" || kind === "message" ? "user" : "system", message, extra: { member, kind } };
    }
    case "model":
      return { ...agentStep(entry), extra: { member, step: entry.step, purpose: entry.purpose } };
    case "tool":
      return { source: "system", message: entry.call.name, observation: { results: [{ content: entry.output }] } };
    case "thread":
      return { source: "system", message: entry.text, extra: { member, thread: entry.thread, action: entry.action } };
    case "note": {
      const { title, text } = noteWording(entry);
      return { source: "system", message: `${title}: ${text}`, extra: { member, note: entry.kind } };
    }
  }
}

function agentStep({ text, thinking, model, calls, results, tokens }: Step): Fields {
  const { prompt, completion, cached, cost } = tokens;
  const toolCalls = calls.map(({ id, name, arguments: json }) => {
    const parsed = strictJson(json);
    return { tool_call_id: id, function_name: name, arguments: isRecord(parsed) ? parsed : { unparsed: json } };
  });
  const observed = results.map(({ call, output }) => ({
    source_call_id: calls.find(({ id }) => id === call.id)?.id,
    content: output,
  }));
  return {
    source: "agent",
    model_name: model,
    message: text,
    reasoning_content: thinking,
    tool_calls: calls.length > 0 ? toolCalls : undefined,
    observation: results.length > 0 ? { results: observed } : undefined,
    metrics: { prompt_tokens: prompt, completion_tokens: completion, cached_tokens: cached, cost_usd: cost },
  };
}
