import { z } from "zod";
import { extractAnswer } from "../answers/extract.js";
import type { Message, Model, ModelReply, ToolSpec, UserMessage } from "../contract/model.js";
import type { WorkedExample } from "../contract/tool.js";
import { parseEmbeddedJson } from "../text/json.js";
import { newCallId } from "./repair/repair.js";
import { findTextCalls } from "./repair/text-calls.js";

/** Answering is written as one more tool. Given two forms of reply, a small model always takes the commoner one. */
const ANSWER = "answer";

const answerText = z.union([z.string(), z.number()]).transform(String);
const boundSchema = z.union([
  z.object({ tool: z.string(), input: z.record(z.string(), z.unknown()) }),
  z.object({ tool: z.literal(ANSWER), input: answerText }).transform(({ input }) => ({ answer: input })),
  // From an endpoint that ignores the schema.
  z.object({ answer: answerText }),
]);

const LONG_RESULT_CHARS = 400;

/** Shows that a reply needs no tool, so that an ordinary question is not searched for. */
const plainExample: WorkedExample = { question: "What is the capital of Portugal?", answer: "Lisbon" };

/**
 * Gives tools to a model that has none: each reply is bound by a JSON Schema to one call or an answer. Without the
 * worked examples, as earlier turns, a small model guesses at once.
 */
export function withSchemaCalls(model: Model): Model {
  return {
    info: model.info,
    async reply(request, context): Promise<ModelReply> {
      const { tools, answerNow } = request;
      // Such a request is no step of an agent: it has a form of its own, or asks for plain text.
      if (request.schema || (tools.length === 0 && request.messages[0]?.role !== "system"))
        return model.reply(request, context);
      const reminder = reminderOf(request.messages);
      const messages = request.messages.flatMap((message) => rewritten(message, tools, reminder));
      const schema = replySchema(answerNow ? [] : tools);
      return unbound(await model.reply({ ...request, messages: alternating(messages), tools: [], schema }, context));
    },
  };
}

function rewritten(message: Message, tools: readonly ToolSpec[], reminder: string): Message[] {
  if (message.role === "system") {
    return [{ role: "system", text: `${message.text}\n\n${manual(tools)}` }, ...exampleTurns(tools)];
  }
  if (message.role === "tool") {
    const distracts = message.text.length > LONG_RESULT_CHARS || message.text.startsWith("Error:");
    return [{ ...toolResponse(message.text, distracts ? reminder : ""), images: message.images }];
  }
  if (message.role === "user") return [message];
  if (message.raw?.format === "schema") return [said(message.text)];
  return [said(JSON.stringify({ tool: ANSWER, input: extractAnswer(message.text) }))];
}

function said(text: string): Message {
  return { role: "assistant", text, calls: [] };
}

/** After an error or a long result, a small model has lost the question, and answers with whatever it read last. */
function reminderOf(messages: readonly Message[]): string {
  const firstResult = messages.findIndex(({ role }) => role === "tool");
  const asked = messages.slice(0, firstResult).findLast(({ role }) => role === "user");
  const question = asked?.text.split("\n\n").at(-1) ?? "";
  return question.length < LONG_RESULT_CHARS ? `\n${question}` : "";
}

function toolResponse(result: string, after = ""): UserMessage {
  return { role: "user", text: `<tool_response>\n${result}\n</tool_response>${after}` };
}

/** Many templates refuse two user turns in a row. */
function alternating(messages: Message[]): Message[] {
  const merged: Message[] = [];
  for (const message of messages) {
    const last = merged.at(-1);
    if (last?.role !== "user" || message.role !== "user") {
      merged.push(message);
      continue;
    }
    const images = [...(last.images ?? []), ...(message.images ?? [])];
    merged[merged.length - 1] = { role: "user", text: `${last.text}\n${message.text}`, images };
  }
  return merged;
}

function manual(tools: readonly ToolSpec[]): string {
  const lines = tools.map(({ name, description, parameters }) => {
    const required = z.array(z.string()).catch([]).parse(parameters.required);
    const fields = Object.keys(parameters.properties ?? {}).map((field) =>
      required.includes(field) ? field : `${field}?`,
    );
    return `- ${name}(${fields.join(", ")}): ${description}`;
  });
  const answer = `- ${ANSWER}: Give the final answer, without tags, as soon as you can see it.`;
  return ['Reply with JSON: {"tool":…,"input":…}. The tools:', ...lines, answer].join("\n");
}

/** A small model copies what it saw last and forgets what it saw only at first, so each tool's examples are spread out. */
function exampleTurns(tools: readonly ToolSpec[]): Message[] {
  const isPossible = ({ next }: WorkedExample): boolean => !next || tools.some(({ name }) => name === next.tool);
  const examples = tools.flatMap(({ name, example = [] }) =>
    [example]
      .flat()
      .filter(isPossible)
      .map((each, index, all) => ({ place: index / Math.max(all.length - 1, 1), turns: turnsOf(each, name) })),
  );
  return [{ place: 1 / 3, turns: turnsOf(plainExample) }, ...examples]
    .sort((a, b) => a.place - b.place)
    .flatMap(({ turns }) => turns);
}

function turnsOf({ question, input, result = "", next, answer }: WorkedExample, tool?: string): Message[] {
  const calls = [...(input ? [{ tool, input, result }] : []), ...(next ? [next] : [])];
  return [
    { role: "user", text: question },
    ...calls.flatMap(({ result, ...call }): Message[] => [said(JSON.stringify(call)), toolResponse(result)]),
    said(JSON.stringify({ tool: ANSWER, input: answer })),
  ];
}

function replySchema(tools: readonly ToolSpec[]): Record<string, unknown> {
  const object = (properties: Record<string, unknown>): Record<string, unknown> => ({
    type: "object",
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  const answer = object({ tool: { const: ANSWER }, input: { type: "string" } });
  const calls = tools.map(({ name, parameters }) => object({ tool: { const: name }, input: parameters }));
  return calls.length === 0 ? answer : { oneOf: [...calls, answer] };
}

/** The reply as a model with native calls would have given it. Its message keeps its own bytes, for the prompt cache. */
function unbound(reply: ModelReply): ModelReply {
  const { text } = reply;
  const parsed = parseEmbeddedJson(boundSchema, text);
  const message = { role: "assistant" as const, text, calls: [], raw: { format: "schema", data: null } };
  if (!parsed) return { ...reply, message, text: text.startsWith("{") || findTextCalls(text, []) ? "" : text };
  if ("answer" in parsed) {
    const answer = extractAnswer(parsed.answer);
    return { ...reply, message, text: answer && `<answer>${answer}</answer>` };
  }
  const call = { id: newCallId(), name: parsed.tool, arguments: JSON.stringify(parsed.input) };
  return { ...reply, message, text: "", calls: [call] };
}
