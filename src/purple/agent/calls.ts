import type { z } from "zod";
import { alongside } from "../../core/attempt/context.js";
import { messageOf } from "../../core/contract/errors.js";
import { kindOf } from "../../core/contract/failure.js";
import type { Tool, ToolContext, ToolResult } from "../../core/contract/tool.js";
import type { ToolCall } from "../../core/contract/trace.js";
import { lenientJson } from "../../core/model/repair/json.js";
import { abortable } from "../../core/process/waiting.js";
import { isRecord, strictJson } from "../../core/text/json.js";
import { cutMiddle } from "../tools/cut.js";

export interface CallResult extends ToolResult {
  id: string;
}

/** More calls than this in one step is a model that is stuck, not one that is thorough. */
export const MAX_CALLS = 16;

const CUT_OFF =
  "The run was stopped during this call, which was not made again. It may or may not have taken effect, so check before you repeat it.";

/**
 * Runs one step's calls at once, except those that depend on earlier ones. It never rejects: a failure is a result.
 * For a step from before a stop, `stored` holds the results that it has.
 */
export function runCalls(
  calls: ToolCall[],
  tools: readonly Tool[],
  step: number,
  context: ToolContext,
  stored?: ReadonlyMap<string, CallResult>,
): Promise<CallResult[]> {
  const started: { tool: Tool | undefined; result: Promise<CallResult> }[] = [];
  for (const [index, call] of calls.entries()) {
    const tool = tools.find(({ name }) => name === call.name);
    const work = async (own: ToolContext): Promise<string | ToolResult> => {
      context.signal.throwIfAborted();
      if (index >= MAX_CALLS) throw new Error(`Not run: at most ${MAX_CALLS} calls in one step.`);
      if (!tool)
        throw new Error(`There is no tool "${call.name}". The tools are: ${tools.map(({ name }) => name).join(", ")}.`);
      if (stored && !tool.repeatable) return CUT_OFF;
      return tool.run(inputOf(call, tool), { ...own, call: { id: call.id, step, index } });
    };
    const before = started.slice(0, MAX_CALLS).filter((earlier) => mustWait(tool, earlier.tool));
    const result = Promise.all(before.map(({ result }) => result)).then(
      () => stored?.get(call.id) ?? alongside(context, (own) => traced(call, step, own, work)),
    );
    started.push({ tool, result });
  }
  return Promise.all(started.map(({ result }) => result));
}

function mustWait(tool: Tool | undefined, earlier: Tool | undefined): boolean {
  if (tool?.stateful && tool === earlier) return true;
  return Boolean(tool?.files && earlier?.files) && [tool?.files, earlier?.files].includes("writes");
}

async function traced(
  call: ToolCall,
  step: number,
  context: ToolContext,
  work: (context: ToolContext) => Promise<unknown>,
): Promise<CallResult> {
  const started = context.clock.worked;
  const { failed, ...result } = await abortable(work(context), context.signal).then(
    asResult,
    (error: unknown): ToolResult => ({ text: `Error: ${messageOf(error)}`, failed: true }),
  );
  const text = cutMiddle(result.text, context.maxChars).toWellFormed() || "(no output)";
  const seconds = Math.max(context.clock.worked - started, 0);
  // A call that ran into the deadline has its result. One that a stop of the run ended has none.
  const cut = (context.signal.aborted && kindOf(context.signal.reason) !== "timeout") || undefined;
  const images = result.images?.length || undefined;
  context.emit({ type: "tool", step, seconds, call, output: text, failed: failed === true, images, cut });
  return { ...result, id: call.id, text, failed };
}

/** A user's tool, written in JavaScript, may return anything. */
function asResult(value: unknown): ToolResult {
  if (typeof value !== "object" || value === null) return { text: String(value ?? "") };
  if ("text" in value && typeof value.text === "string") return value as ToolResult;
  return { text: JSON.stringify(value, (_, inner: unknown) => (typeof inner === "bigint" ? String(inner) : inner)) };
}

export function inputOf(call: ToolCall, tool: Tool): z.output<Tool["input"]> {
  const given = strictJson(call.arguments);
  if (given === undefined)
    throw new Error(`The arguments are not valid JSON. Call ${tool.name} again with a complete JSON object.`);
  const first = tool.input.safeParse(given);
  if (first.success) return first.data;
  const second = tool.input.safeParse(loosened(given, first.error));
  if (second.success) return second.data;
  const problems = first.error.issues.map(({ path, message }) => `${path.join(".") || "input"}: ${message}`);
  const fields = Object.keys(tool.input.shape).join(", ");
  throw new Error(`Bad arguments for ${tool.name}(${fields}). ${problems.join("; ")}`);
}

/** Models write null for a field that they mean to leave out, and quote or unquote values at will. */
function loosened(fields: unknown, error: z.ZodError): unknown {
  if (!isRecord(fields)) return fields;
  for (const issue of error.issues) {
    const [name = ""] = issue.path.map(String);
    const value = fields[name];
    const expected = issue.code === "invalid_type" ? issue.expected : undefined;
    if (issue.path.length > 1 && Array.isArray(value)) {
      const at = Number(issue.path[1]);
      value[at] = converted(value[at], issue.path.length === 2 ? expected : undefined);
    } else if (value === null || value === "") delete fields[name];
    else if (value !== undefined) fields[name] = converted(value, expected);
  }
  return fields;
}

function converted(value: unknown, expected: string | undefined): unknown {
  if (typeof value !== "string") {
    if (expected === "array") return [value];
    return typeof value === "object" ? value : String(value);
  }
  const text = value.trim();
  if (/^(\[.*\]|\{.*\})$/s.test(text)) return lenientJson(text) ?? value;
  if (expected === "array") return [value];
  if (/^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(text)) return Number(text);
  return /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : value;
}
