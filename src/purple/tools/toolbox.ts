import { UsageError } from "../../core/contract/errors.js";
import type { Facts } from "../../core/contract/profile.js";
import type { Tool } from "../../core/contract/tool.js";
import { Cleanup } from "../../core/process/cleanup.js";
import type { GaiaConfig } from "../../core/settings/module.js";
import { guarded } from "./guards/guarded-tool.js";
import { builtInTools } from "./index.js";
import type { Toolkit, ToolOffer, WorkingTool } from "./kit.js";

export interface Toolbox {
  tools: Tool[];
  /** Tools that cannot work on this machine, with the reason. */
  off: Record<string, string>;
  facts: Facts;
  close(): Promise<void>;
}

/** Throws on a name in `--tools` that nothing can provide. An MCP server's names are known only once it runs. */
export function checkToolNames(wanted: string[] | undefined, config: GaiaConfig, served?: Tool[]): void {
  if (config.mcpServers && !served) return;
  const outside = [...(config.tools ?? []), ...(served ?? [])].map(({ name }) => name);
  const known = [...Object.keys(builtInTools), "delegate", ...outside];
  const unknown = wanted?.find((name) => !known.includes(name));
  if (unknown) throw new UsageError(`There is no tool "${unknown}" (--tools). The tools are: ${known.join(", ")}.`);
}

/** The built-in tools that work here, then those of `--config`, which replace built-in ones of the same name. */
export async function openToolbox(kit: Toolkit, wanted: string[] | undefined, config: GaiaConfig): Promise<Toolbox> {
  const isWanted = (name: string): boolean => wanted?.includes(name) ?? true;
  const makers = Object.entries(builtInTools).filter(([name]) => isWanted(name));
  const offers = await Promise.all(
    makers.map(async ([name, load]): Promise<[string, ToolOffer]> => [name, await (await load())(kit)]),
  );
  const working = offers.flatMap(([, offer]) => ("tool" in offer ? [offer] : []));
  await using cleanup = new Cleanup();
  for (const { close } of working) if (close) cleanup.add({ close });
  const mcp =
    config.mcpServers && (await (await import("./mcp/connection.js")).connectMcpServers(config.mcpServers, kit));
  if (mcp) cleanup.add(mcp);
  checkToolNames(wanted, config, mcp?.tools);
  const outside = [...(config.tools ?? []), ...(mcp?.tools ?? [])].map((tool) => guarded(tool, kit.settings.leakGuard));
  const all = [...working.map(({ tool }) => tool), ...outside].filter(({ name }) => isWanted(name));
  return {
    tools: withCodeAccess([...new Map(all.map((tool) => [tool.name, tool])).values()], working),
    off: Object.fromEntries(
      offers.flatMap(([name, offer]) => ("off" in offer && offer.off ? [[name, offer.off]] : [])),
    ),
    facts: Object.assign({}, ...offers.map(([, offer]) => offer.facts)),
    close: cleanup.move().close,
  };
}

function withCodeAccess(tools: Tool[], builtIn: WorkingTool[]): Tool[] {
  const kept = builtIn.filter(({ tool }) => tools.includes(tool));
  const access = { tools, request: kept.find(({ request }) => request)?.request };
  return tools.map((tool) => kept.find((offer) => offer.tool === tool)?.withAccess?.(access) ?? tool);
}
