import { z } from "zod";
import { withAttempt } from "../../core/attempt/context.js";
import type { Check } from "../../core/contract/check.js";
import { messageOf } from "../../core/contract/errors.js";
import type { Model, Prompt } from "../../core/contract/model.js";
import { defineTool } from "../../core/contract/tool.js";
import { specsOf } from "./tool-specs.js";

const SMALL_WINDOW = 16_384;

const probeTool = defineTool({
  name: "look_up",
  description: "Gives the value of a key.",
  input: z.object({ key: z.string() }),
  run: () => "",
  example: { question: 'Look up the key "red".', input: { key: "red" }, result: "17", answer: "17" },
});

/** Spends one completion, to learn what no other request can: that the key works and the model calls tools. */
export async function checkModel(model: Model): Promise<Check> {
  const { name, server, window, tool_calls } = model.info;
  const detail = `${name} on ${server}, ${window} tokens of window, ${tool_calls} tool calls.`;
  const check = { name: "model", detail };
  try {
    const prompt: Prompt = {
      messages: [
        { role: "system", text: "Use the tool." },
        { role: "user", text: 'Look up the key "blue".' },
      ],
      tools: specsOf([probeTool]),
    };
    const { calls } = await withAttempt({ timeout: 120 }, (context) => model.reply(prompt, context));
    if (calls.length === 0) {
      return {
        ...check,
        state: "warn",
        detail: `${detail} It did not call a tool when asked to.`,
        remedy: "Try --tool-calls schema, or a stronger model.",
      };
    }
    if (window >= SMALL_WINDOW) return { ...check, state: "ok" };
    return {
      ...check,
      state: "warn",
      remedy: "Research needs a window of 32,768 tokens or more. Raise it on the server.",
    };
  } catch (error) {
    return { name: "model", state: "fail", detail: messageOf(error) };
  }
}
