import { z } from "zod";
import { messageOf } from "../../core/contract/errors.js";
import type { Tool, ToolContext, ToolResult } from "../../core/contract/tool.js";
import type { ToolCall } from "../../core/contract/trace.js";
import type { ToolSpec } from "../../core/model/model.js";
import { abortable } from "../../core/process/waiting.js";
import { cutMiddle } from "./history.js";

export interface CallResult extends ToolResult {
  id: string;
}

/** More calls than this in one step is a model that is stuck, not one that is thorough. */
const MOST_CALLS = 16;

/** Runs one step's calls at once, but a stateful tool's in order. It never rejects: a failure is a result. */
export function runCalls(
  calls: ToolCall[],
  tools: readonly Tool[],
  step: number,
  context: ToolContext,
): Promise<CallResult[]> {
  const lastOf = new Map<Tool | undefined, Promise<unknown>>();
  const results = calls.map((call, index) => {
    const tool = tools.find(({ name }) => name === call.name);
    const work = async (): Promise<string | ToolResult> => {
      context.signal.throwIfAborted();
      if (index >= MOST_CALLS) throw new Error(`Not run: at most ${MOST_CALLS} calls in one step.`);
      if (!tool)
        throw new Error(`There is no tool "${call.name}". The tools are: ${tools.map(({ name }) => name).join(", ")}.`);
      return tool.run(inputOf(call, tool), context);
    };
    const turn = (tool?.stateful && lastOf.get(tool)) || Promise.resolve();
    const result = turn.then(() => traced(call, step, context, work));
    lastOf.set(tool, result);
    return result;
  });
  return Promise.all(results);
}

async function traced(
  call: ToolCall,
  step: number,
  context: ToolContext,
  work: () => Promise<unknown>,
): Promise<CallResult> {
  const started = performance.now();
  const { failed, ...result } = await abortable(work(), context.signal).then(
    asResult,
    (error: unknown): ToolResult => ({ text: `Error: ${messageOf(error)}`, failed: true }),
  );
  const text = cutMiddle(result.text, context.maxChars) || "(no output)";
  const seconds = (performance.now() - started) / 1000;
  context.emit({ type: "tool", step, seconds, call, output: text, failed: failed === true });
  return { ...result, id: call.id, text };
}

/** A user's tool, written in JavaScript, may return anything. */
function asResult(value: unknown): ToolResult {
  if (typeof value !== "object" || value === null) return { text: String(value ?? "") };
  if ("text" in value && typeof value.text === "string") return value as ToolResult;
  return { text: JSON.stringify(value, (_, inner: unknown) => (typeof inner === "bigint" ? String(inner) : inner)) };
}

function inputOf(call: ToolCall, tool: Tool): z.output<Tool["input"]> {
  let given: unknown;
  try {
    given = JSON.parse(call.arguments);
  } catch {
    throw new Error(`The arguments are not valid JSON. Call ${tool.name} again with a complete JSON object.`);
  }
  const first = tool.input.safeParse(given);
  if (first.success) return first.data;
  const second = tool.input.safeParse(loosened(given, first.error));
  if (second.success) return second.data;
  const problems = first.error.issues.map(({ path, message }) => `${path.join(".") || "input"}: ${message}`);
  throw new Error(
    `Bad arguments for ${tool.name}(${Object.keys(tool.input.shape).join(", ")}). ${problems.join("; ")}`,
  );
}

/** Models write null for a field that they mean to leave out, and quote or unquote numbers at will. */
function loosened(given: unknown, error: z.ZodError): unknown {
  const fields = z.record(z.string(), z.unknown()).safeParse(given).data;
  if (!fields) return given;
  for (const { path } of error.issues) {
    const [name, value] = [String(path[0]), fields[String(path[0])]];
    if (value === null || value === "") delete fields[name];
    else if (typeof value === "number") fields[name] = String(value);
    else if (typeof value === "string" && /^(-?\d+(\.\d+)?|true|false)$/i.test(value)) {
      fields[name] = /\d/.test(value) ? Number(value) : value.toLowerCase() === "true";
    }
  }
  return fields;
}

const specs = new WeakMap<Tool, ToolSpec>();

/** Bounds and patterns are checked here but not sent: they cost tokens, and break llama-server's grammar. */
const unsent = [
  "pattern",
  "format",
  "minLength",
  "maxLength",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
];

export function specOf(tool: Tool): ToolSpec {
  const known = specs.get(tool);
  if (known) return known;
  const { $schema: _, ...parameters } = z.toJSONSchema(tool.input, {
    io: "input",
    unrepresentable: "any",
    override: ({ jsonSchema }) => {
      for (const keyword of unsent) delete jsonSchema[keyword];
    },
  });
  const spec = { name: tool.name, description: tool.description, parameters, example: tool.example };
  specs.set(tool, spec);
  return spec;
}
