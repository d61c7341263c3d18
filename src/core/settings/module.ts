import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import type { CustomScorer } from "../contract/benchmark.js";
import { commandAgentSchema } from "../contract/command.js";
import { messageOf, UsageError } from "../contract/errors.js";
import { Failure } from "../contract/failure.js";
import type { CustomModel } from "../contract/model.js";
import { pricesSchema } from "../contract/prices.js";
import { modelInfoSchema } from "../contract/profile.js";
import type { Strategy } from "../contract/strategy.js";
import type { Tool } from "../contract/tool.js";
import { packagePath } from "../process/package.js";

const callable = <T>(): z.ZodType<T> => z.custom<T>((value) => typeof value === "function", "expected a function");

const nameSchema = z.string().regex(/^[a-z][\w-]*$/i, "expected a letter, and then letters, digits, _ or -");

const toolSchema = z.looseObject({
  name: z.string().regex(/^[\w-]{1,64}$/, "expected up to 64 letters, digits, _ or -"),
  description: z.string(),
  input: z.custom<Tool["input"]>((value) => value instanceof z.ZodObject, "expected a z.object({…}) of zod 4"),
  run: callable<Tool["run"]>(),
});

/** Checked, and then kept as it is, so that its `this` survives. */
const modelShape = z.object({ info: modelInfoSchema.partial().strict().optional(), reply: callable() });
const modelSchema = z.custom<CustomModel>().superRefine((model, context) => {
  for (const { path, message } of modelShape.safeParse(model).error?.issues ?? [])
    context.addIssue({ code: "custom", path, message });
});

const moduleSchema = z.strictObject({
  /** In place of any endpoint. */
  model: modelSchema.optional(),
  /** The system prompt, or a function from ours to it. */
  prompt: z.union([z.string(), callable<(ours: string) => string>()]).optional(),
  tools: z.array(toolSchema).optional(),
  /** The executor checks each entry, since only it knows MCP. */
  mcpServers: z.record(z.string(), z.unknown()).optional(),
  /** For `--strategy NAME`. */
  strategies: z.record(nameSchema, callable<Strategy>()).optional(),
  /** For `--dataset NAME`. The evaluator checks each entry, and alone calls its `load`. */
  benchmarks: z.record(nameSchema, z.unknown()).optional(),
  /** Command-line agents, for `--agent NAME`. */
  agents: z.record(nameSchema, commandAgentSchema).optional(),
  scorer: callable<CustomScorer>().transform(strictly).optional(),
  prices: pricesSchema.optional(),
});

/** What a `--config` module exports, as its default or by name. */
export type GaiaConfig = Omit<z.infer<typeof moduleSchema>, "tools"> & { tools?: Tool[] };

export async function loadConfigModule(path: string | undefined): Promise<GaiaConfig> {
  if (path === undefined) return {};
  if (!existsSync(path)) throw new UsageError(`There is no --config file at ${path}.`);
  const exports = await importModule(path).catch((error: unknown) => {
    throw new UsageError(`Cannot load the --config module ${path}: ${messageOf(error)}`);
  });
  return checkConfig(exports.default ?? { ...exports }, `--config module ${path}`);
}

/** `what` names it in an error. */
export function checkConfig(given: unknown, what: string): GaiaConfig {
  const parsed = moduleSchema.safeParse(given);
  if (parsed.success) return parsed.data;
  const known = moduleSchema.keyof().options.join(", ");
  throw new UsageError(`Bad ${what} (it may export ${known}):\n${z.prettifyError(parsed.error)}`);
}

const compiled = new Map<string, Promise<Record<string, unknown>>>();

/** Node 20 cannot load TypeScript, and later versions only some of it, so every version goes through jiti. */
function importModule(path: string): Promise<Record<string, unknown>> {
  if (!/\.[cm]?ts$/.test(path)) return import(pathToFileURL(path).href);
  const alias = { "gaia-agentbeats": join(packagePath("dist"), "index.js") };
  const exports =
    compiled.get(path) ??
    import("jiti").then(({ createJiti }) =>
      createJiti(path, { alias, interopDefault: false, fsCache: false }).import<Record<string, unknown>>(path),
    );
  compiled.set(path, exports);
  return exports;
}

/** A number or an object would count as right, whatever it held. */
function strictly(scorer: CustomScorer): CustomScorer {
  return async (...given) => {
    const verdict: unknown = await scorer(...given);
    if (typeof verdict === "boolean") return verdict;
    throw new Failure("fatal", "The scorer in --config must return true or false.");
  };
}
