import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { CallToolResult, ContentBlock, Tool as ListedTool } from "@modelcontextprotocol/sdk/types.js";
import { identity } from "es-toolkit";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { Image, Tool, ToolResult, Workspace } from "../../../core/contract/tool.js";
import { abortable, Scope } from "../../../core/process/waiting.js";
import type { Redact } from "../../../core/settings/secrets.js";
import { inputFrom } from "./input.js";

export interface McpClient extends Pick<Client, "listTools" | "callTool"> {
  /** The client for one attempt's calls, where that is not this one. */
  clientFor?(workspace: Workspace): Promise<McpClient>;
}

export interface McpToolOptions {
  /** Makes the names `prefix__name`. */
  prefix?: string;
  /** Whether the model takes images. */
  vision?: boolean;
  /** Seconds for one call. Unset, only the task's own signal ends it. */
  timeout?: number;
  redact?: Redact;
  /** Names in use. The new ones are added. */
  taken?: Set<string>;
}

const DAY_SECONDS = 86_400;
const MAX_TOOLS = 128;
const MAX_NAME_CHARS = 64;

/** The tools of a connected MCP client. A result that the server marks as an error is thrown. */
export async function mcpTools(client: McpClient, options: McpToolOptions = {}): Promise<Tool[]> {
  const { prefix, taken = new Set<string>(), vision = false, timeout = DAY_SECONDS, redact = identity } = options;
  return (await listAll(client, prefix)).map((listed) => ({
    name: freeName(prefix ? `${prefix}__${listed.name}` : listed.name, taken),
    description: listed.description ?? listed.title ?? listed.name,
    input: inputFrom(listed.inputSchema),
    stateful: listed.annotations?.readOnlyHint !== true,
    async run(input, { workspace, signal }): Promise<ToolResult> {
      const callee = (await client.clientFor?.(workspace)) ?? client;
      signal.throwIfAborted();
      // The SDK would tell the server to cancel a finished call too, if it were given the task's own signal.
      using own = new Scope(signal);
      try {
        const limits = { signal: own.signal, timeout: timeout * 1000 };
        const call = callee.callTool({ name: listed.name, arguments: input }, undefined, limits);
        const reply = (await abortable(call, signal)) as CallToolResult;
        const result = resultOf(reply, vision);
        if (reply.isError) throw new Error(result.text);
        return { ...result, text: redact(result.text) };
      } catch (error) {
        signal.throwIfAborted();
        throw new GaiaError(redact(messageOf(error)));
      }
    },
  }));
}

async function listAll(client: McpClient, server = "MCP"): Promise<ListedTool[]> {
  const tools: ListedTool[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages <= MAX_TOOLS && tools.length <= MAX_TOOLS; pages++) {
    const page = await client.listTools({ cursor });
    tools.push(...page.tools);
    cursor = page.nextCursor;
    if (!cursor && tools.length <= MAX_TOOLS) return tools;
  }
  throw new GaiaError(
    `MCP server "${server}" lists more than ${MAX_TOOLS} tools, which is more than a model can take.`,
  );
}

/** Model endpoints take only letters, digits, `_` and `-`, and some want a letter or `_` first. */
function freeName(wanted: string, taken: Set<string>): string {
  const base = wanted.replace(/[^\w-]/g, "_").replace(/^(?![a-z_])/i, "_");
  let name = base.slice(0, MAX_NAME_CHARS);
  for (let copy = 2; taken.has(name); copy++) name = `${base.slice(0, MAX_NAME_CHARS - 4)}_${copy}`;
  taken.add(name);
  return name;
}

function resultOf({ content, structuredContent }: CallToolResult, vision: boolean): ToolResult {
  const images: Image[] = [];
  const lines = content.map((block) => {
    if (block.type !== "image" || !vision || !/^image\/(png|jpeg|gif|webp)$/.test(block.mimeType)) return textOf(block);
    images.push({ mediaType: block.mimeType, bytes: Buffer.from(block.data, "base64") });
    return `[Image ${images.length}]`;
  });
  if (structuredContent && !content.some(({ type }) => type === "text")) lines.push(JSON.stringify(structuredContent));
  const text = lines.join("\n") || "Done, with no output.";
  return images.length > 0 ? { text, images } : { text };
}

function textOf(block: ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `${block.name}: ${block.uri}`;
  if (block.type !== "resource") return `[${block.mimeType} left out: this model cannot take it]`;
  return "text" in block.resource ? block.resource.text : `[${block.resource.uri} left out: it is binary]`;
}
