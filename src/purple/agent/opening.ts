import type { Message } from "../../core/contract/model.js";
import type { Tool, ToolContext, ToolResult } from "../../core/contract/tool.js";
import { attachedFile } from "../tools/attached-file.js";
import { cutMiddle } from "../tools/cut.js";

export interface Opener {
  prompt: string;
  tools: readonly Tool[];
  /** An attachment's whole content where it is small, which saves the model a step. */
  preview?(name: string, context: ToolContext): Promise<ToolResult | null>;
}

/** The system prompt, earlier turns, and the question with its attachments and what the tools have to say up front. */
export async function openingMessages(
  agent: Opener,
  fileNames: readonly string[],
  context: ToolContext,
  situation: string | undefined,
): Promise<Message[]> {
  const { question, maxChars } = context;
  const share = { ...context, maxChars: Math.floor(maxChars / Math.max(fileNames.length, 1)) };
  const files = await Promise.all(
    fileNames.map(async (name) => ({ name, content: await agent.preview?.(name, share) })),
  );
  const briefs = await Promise.all(agent.tools.map((tool) => tool.brief?.(context).catch(() => null)));

  const attached = files.map(({ name, content }) =>
    attachedFile(name, content?.text, Boolean(content?.images?.length)),
  );
  const text = [situation, ...briefs, ...attached, question.text].filter(Boolean).join("\n\n");
  context.emit({ type: "prompt", text, inlined: files.filter(({ content }) => content).map(({ name }) => name) });

  const turns = question.history ?? [];
  const turnChars = Math.max(Math.floor(maxChars / turns.length), 200);
  const earlier = turns.flatMap((turn): Message[] => [
    { role: "user", text: cutMiddle(turn.question, turnChars) },
    { role: "assistant", text: cutMiddle(turn.reply, turnChars), calls: [] },
  ]);
  const images = files.flatMap(({ content }) => content?.images ?? []);
  return [{ role: "system", text: agent.prompt }, ...earlier, { role: "user", text, images }];
}
