import type { Message } from "../../core/contract/model.js";
import type { Tool, ToolContext } from "../../core/contract/tool.js";
import { attachedFile, type Preview, type PreviewRoom } from "../tools/attached-file.js";
import { cutMiddle } from "../tools/cut.js";

export interface Opener {
  prompt: string;
  tools: readonly Tool[];
  /** An attachment's whole content where it is small, which saves the model a step, and else its outline. */
  preview?(name: string, context: ToolContext, room: PreviewRoom): Promise<Preview | null>;
}

/** Outlines keep the first message within this, unless the question leaves them less than their least. */
const MAX_OUTLINED_MESSAGE_CHARS = 5900;
const OUTLINE_CHARS = { least: 300, most: 4500 };

/** The system prompt, earlier turns, and the question with its attachments and what the tools have to say up front. */
export async function openingMessages(
  agent: Opener,
  fileNames: readonly string[],
  context: ToolContext & { subTask?: { task: string } },
  situation: string | undefined,
): Promise<Message[]> {
  const { question, maxChars, subTask } = context;
  const system: Message = { role: "system", text: agent.prompt };
  if (subTask) {
    const files = fileNames.length > 0 && `The folder holds: ${fileNames.join(", ")}`;
    const text = [situation, files, subTask.task].filter(Boolean).join("\n\n");
    context.emit({ type: "prompt", text, inlined: [] });
    return [system, { role: "user", text }];
  }
  const briefs = await Promise.all(agent.tools.map((tool) => tool.brief?.(context).catch(() => null)));
  const frames = fileNames.map((name) => attachedFile(name, "", "outline"));
  const left = MAX_OUTLINED_MESSAGE_CHARS - [situation, ...briefs, ...frames, question.text].join("\n\n").length;
  const share = (chars: number): number => Math.floor(chars / Math.max(fileNames.length, 1));
  const outline = Math.max(share(Math.min(left, OUTLINE_CHARS.most, maxChars)), OUTLINE_CHARS.least);
  const room = { whole: share(maxChars), outline };
  const files = await Promise.all(
    fileNames.map(async (name) => ({ name, content: await agent.preview?.(name, context, room) })),
  );

  const attached = files.map(({ name, content }) => attachedFile(name, content?.text, content?.extent));
  const text = [situation, ...briefs, ...attached, question.text].filter(Boolean).join("\n\n");
  const inlined = files.filter(({ content }) => content && content.extent !== "outline").map(({ name }) => name);
  context.emit({ type: "prompt", text, inlined });

  const turns = question.history ?? [];
  const turnChars = Math.max(Math.floor(maxChars / turns.length), 200);
  const earlier = turns.flatMap((turn): Message[] => [
    { role: "user", text: cutMiddle(turn.question, turnChars) },
    { role: "assistant", text: cutMiddle(turn.reply, turnChars), calls: [] },
  ]);
  const images = files.flatMap(({ content }) => content?.images ?? []);
  return [system, ...earlier, { role: "user", text, images }];
}
