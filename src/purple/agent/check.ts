import { z } from "zod";
import { withAttempt } from "../../core/attempt/context.js";
import type { Check } from "../../core/contract/check.js";
import { messageOf } from "../../core/contract/errors.js";
import type { Message, Model } from "../../core/contract/model.js";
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
  const messages: Message[] = [
    { role: "system", text: "Use the tool." },
    { role: "user", text: 'Look up the key "blue".' },
  ];
  const warning = (remedy: string): Check => ({ name: "model", state: "warn", detail, remedy });
  try {
    const prompt = { messages, tools: specsOf([probeTool]) };
    const { calls } = await withAttempt({ timeout: 120 }, (context) => model.reply(prompt, context));
    const noCall = `${detail} It did not call a tool when asked to.`;
    if (calls.length === 0) return { ...warning("Try --tool-calls schema, or a stronger model."), detail: noCall };
    if (window < SMALL_WINDOW)
      return warning("Research needs a window of 32,768 tokens or more. Raise it on the server.");
    return { name: "model", state: "ok", detail };
  } catch (error) {
    return { name: "model", state: "fail", detail: messageOf(error) };
  }
}
