import { resolve } from "node:path";
import type { ChunkingContext, CodeSplittingOptions } from "rolldown";

/** The tools that it loads on demand are all wanted by default. */
const TOOL_INDEX = resolve("src/purple/tools/index.ts");

/** What `gaia launch` loads before its first task, in the order of each process, and the library's own start. */
const STAGES = {
  cli: ["cli/main"],
  launch: ["cli/commands/launch"],
  green: ["green/evaluator/evaluation", "green/benchmarks/gaia/index", "launch/participant", "viewer/index"],
  child: ["cli/purple-child"],
  purple: ["cli/purple-serve"],
  index: ["index"],
};

/** One chunk for all modules that the same stages need. Left alone, a run would load 250 files. */
export function startupChunks(): CodeSplittingOptions {
  let stages: [name: string, modules: Set<string>][] | undefined;
  function name(id: string, context: ChunkingContext): string | null {
    stages ??= Object.entries(STAGES).map(([stage, files]) => [stage, importedBy(files, context)]);
    return stages.flatMap(([stage, modules]) => (modules.has(id) ? stage : [])).join("-") || null;
  }
  return { groups: [{ name, debugName: "startup" }], includeDependenciesRecursively: false };
}

function importedBy(files: string[], context: ChunkingContext): Set<string> {
  const ids = new Set(files.map((file) => resolve(`src/${file}.ts`)));
  for (const id of ids) {
    const module = context.getModuleInfo(id);
    if (!module && id.endsWith(".ts")) throw new Error(`${id} is named in scripts/chunks.ts, and nothing imports it.`);
    const tools = id === TOOL_INDEX ? module?.dynamicallyImportedIds : [];
    for (const imported of [module?.importedIds ?? [], tools ?? []].flat()) ids.add(imported);
  }
  return ids;
}
