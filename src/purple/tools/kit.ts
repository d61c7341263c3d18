import type { Facts, ModelInfo } from "../../core/contract/profile.js";
import type { Tool } from "../../core/contract/tool.js";
import type { PurpleSettings } from "../../core/settings/settings.js";

/** What a tool is made from, once, when the executor starts. */
export interface Toolkit {
  settings: PurpleSettings;
  model: ModelInfo;
}

/**
 * A tool, or the reason why it cannot work on this machine (empty for an optional one that nobody asked for).
 * `facts` go on the card and into the record of a run.
 */
export type ToolOffer = ({ tool: Tool; close?(): Promise<void> } | { off: string }) & { facts?: Facts };

/** It runs at every start, so it must be quick and leave heavy imports to the tool's first call. */
export type ToolMaker = (kit: Toolkit) => ToolOffer | Promise<ToolOffer>;
