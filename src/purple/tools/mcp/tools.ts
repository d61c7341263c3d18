import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { CallToolResult, ContentBlock, Tool as ListedTool } from "@modelcontextprotocol/sdk/types.js";
import { identity, mapValues, pickBy } from "es-toolkit";
import { z } from "zod";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { Image, Tool, ToolResult, Workspace } from "../../../core/contract/tool.js";
import { abortable, Scope } from "../../../core/process/waiting.js";
import type { Redact } from "../../../core/settings/secrets.js";
import { type Json, recordOf } from "../../../core/text/json.js";

export interface McpClient extends Pick<Client, "listTools" | "callTool"> {
  /** The client for one attempt's calls, where that is not this one. */
  clientFor?(workspace: Workspace): Promise<McpClient>;
}

interface McpToolOptions {
  /** Makes the names `prefix__name`. */
  prefix?: string;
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

/** No pattern, format or length: llama-server refuses a whole request over one. The MCP server still checks them. */
const KEPT_KEYWORDS = ["type", "description", "enum", "const", "default", "required"];
const MAX_REFERENCE_DEPTH = 3;

const scalars: Record<string, z.ZodType> = {
  string: z.string(),
  number: z.number(),
  integer: z.number(),
  boolean: z.boolean(),
};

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

/** A zod object whose JSON Schema shows the server's own. It checks only the top level, and passes the rest on. */
export function inputFrom(schema: Json): z.ZodObject {
  const { properties, required } = simplify(schema, schema, 0);
  const shape = mapValues(recordOf(properties), (property, name) => {
    const field = typeOf(recordOf(property)).meta(recordOf(property));
    return Array.isArray(required) && required.includes(name) ? field : field.optional();
  });
  // An open-ended server takes keys that it does not list.
  return (schema.additionalProperties ? z.looseObject : z.object)(shape);
}

function typeOf({ type }: Json): z.ZodType {
  if (type === "array") return z.array(z.unknown());
  return (typeof type === "string" && scalars[type]) || z.unknown();
}

/** References are written out, and a recursive one ends as "anything". */
function simplify(value: unknown, root: Json, depth: number): Json {
  const { $ref, allOf, ...schema } = recordOf(value);
  const inner = (part: unknown): Json => simplify(part, root, depth);
  const simple: Json = pickBy(schema, (_, key) => KEPT_KEYWORDS.includes(String(key)));
  const choices = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(choices)) simple.anyOf = choices.map(inner);
  // OpenAI refuses an array without `items`.
  if (schema.type === "array" || schema.items) simple.items = inner(schema.items);
  if (schema.additionalProperties) simple.additionalProperties = inner(schema.additionalProperties);
  if (schema.properties) simple.properties = mapValues(recordOf(schema.properties), inner);
  const bases = Array.isArray(allOf) ? allOf.map(inner) : [];
  if (typeof $ref === "string" && depth < MAX_REFERENCE_DEPTH)
    bases.push(simplify(lookUp($ref, root), root, depth + 1));
  return bases.reduce((merged, base) => merge(base, merged), simple);
}

function merge(base: Json, over: Json): Json {
  const merged = { ...base, ...over };
  if (base.properties) merged.properties = { ...recordOf(base.properties), ...recordOf(over.properties) };
  if (base.required && over.required) merged.required = [...new Set([base.required, over.required].flat())];
  return merged;
}

function lookUp(reference: string, root: Json): unknown {
  const [start, ...path] = reference.split("/");
  const follow = (node: unknown, step: string): unknown => Object(node)[step.replace(/~1/g, "/").replace(/~0/g, "~")];
  return start === "#" ? path.reduce(follow, root) : undefined;
}
