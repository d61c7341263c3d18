import type { Environment } from "../config/environment.js";
import type { Image, ToolContext, ToolResult } from "../contract/tool.js";
import { decodeText } from "../system/decode.js";
import { paginate, type View } from "./paging.js";
import { locate } from "./task-files.js";

export interface Source {
  bytes: Uint8Array;
  name: string;
  mediaType?: string;
  charset?: string;
  url?: string;
}

export interface Reader {
  read(path: string, view: View & { look?: string }, context: ToolContext): Promise<ToolResult>;
  convert(source: Source, context: ToolContext): Promise<{ markdown: string; images?: Image[] }>;
  preview(name: string, context: ToolContext): Promise<ToolResult | null>;
}

export function openReader(_env: Environment, _model: { vision: boolean }): Reader {
  const load = async (path: string, context: ToolContext): Promise<string> =>
    decodeText(await (await locate(context.workspace.folder, path)).bytes());
  return {
    read: async (path, view, context) => ({
      text: paginate(await load(path, context), { ...view, maxChars: context.maxChars }),
    }),
    async convert(source) {
      const text = decodeText(source.bytes, source.charset);
      if (!source.mediaType?.includes("html")) return { markdown: text };
      return { markdown: (await import("./html.js")).htmlToMarkdown(text, source.url) };
    },
    preview: (name, context) =>
      load(name, context).then(
        (text) => (text.length <= context.maxChars ? { text } : null),
        () => null,
      ),
  };
}
