import type { Facts, ModelInfo } from "../../core/contract/profile.js";
import type { Tool, ToolContext } from "../../core/contract/tool.js";
import type { PurpleSettings } from "../../core/settings/settings.js";

export interface Toolkit {
  settings: PurpleSettings;
  model: ModelInfo;
}

/** Sends one HTTP request for the model's code. `value` has the status and headers. */
export type CodeRequester = (input: unknown, context: ToolContext) => Promise<{ value: unknown; bytes: Uint8Array }>;

/** What the model's code may use: the other tools, and the web where the built-in `read_page` is among them. */
export interface CodeAccess {
  tools: readonly Tool[];
  request?: CodeRequester;
}

export interface WorkingTool {
  tool: Tool;
  close?(): Promise<void>;
  request?: CodeRequester;
  /** For a tool that runs code: the form that replaces `tool` once the other tools are known. */
  withAccess?(access: CodeAccess): Tool;
}

/**
 * A tool, or the reason why it cannot work on this machine (empty for an optional one that nobody asked for).
 * `facts` go on the card and into the record of a run.
 */
export type ToolOffer = (WorkingTool | { off: string }) & { facts?: Facts };

/** It runs at every start, so it must be quick and leave heavy imports to the tool's first call. */
export type ToolMaker = (kit: Toolkit) => ToolOffer | Promise<ToolOffer>;
