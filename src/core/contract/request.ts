import { z } from "zod";
import { type Level, parseLevel, type Split } from "./benchmark.js";
import { messageOf, UsageError } from "./errors.js";

/** Scenario files and web forms often give numbers as text. */
function numeric(schema: z.ZodNumber): z.ZodType<number> {
  return z.preprocess((value) => (typeof value === "string" && value.trim() ? Number(value) : value), schema);
}

function lowercase<const T extends string>(...choices: T[]): z.ZodType<T> {
  return z.preprocess((value) => (typeof value === "string" ? value.trim().toLowerCase() : value), z.enum(choices));
}

export const defaults = { timeout: 900, maxSteps: 40, concurrency: 4, blockingTimeout: 280 } as const;

export const scorerNames = ["official", "tolerant", "judge"] as const;

export const ranges = {
  timeout: { min: 0.1, max: 604_800 },
  maxSteps: { min: 1, max: 10_000, whole: true },
  concurrency: { min: 1, max: 1024, whole: true },
  repeat: { min: 1, max: 1000, whole: true },
  sample: { min: 1, whole: true },
} as const;

const within = ({ min, max }: { min: number; max: number }): z.ZodNumber => z.number().min(min).max(max);
const idOrPosition = z.union([z.string(), z.int().nonnegative()], "expected task ids or positions from 0");

const configSchema = z.object({
  level: z.union([z.string(), z.number()], "expected 1, 2, 3 or all").default("all"),
  split: lowercase("validation", "test").default("validation"),
  task_ids: z.preprocess((value) => [value].flat(), z.array(idOrPosition).max(100_000)).optional(),
  shard_index: numeric(z.int().nonnegative()).default(0),
  num_shards: numeric(z.int().positive()).default(1),
  num_instances: numeric(z.int().positive()).optional(),
  sample: numeric(z.int().positive()).optional(),
  /** Absent when off, as in the runs of releases that had none. */
  audit: z
    .union([z.boolean(), z.stringbool()], "expected true or false")
    .transform((isOn) => isOn || undefined)
    .optional(),
  timeout: numeric(within(ranges.timeout)).default(defaults.timeout),
  max_steps: numeric(within(ranges.maxSteps).int()).default(defaults.maxSteps),
  concurrency: numeric(within(ranges.concurrency).int()).optional(),
  repeat: numeric(within(ranges.repeat).int()).default(1),
  scorer: lowercase(...scorerNames).default("official"),
});

const aliases = new Map([
  ["evaluation_level", "level"],
  ["gaia_split", "split"],
  ["task_indices", "task_ids"],
]);

const record = z.record(z.string(), z.unknown());
const requestSchema = z.object({ participants: z.record(z.string(), z.string()), config: record.nullish() });

export interface EvalConfig extends Omit<z.infer<typeof configSchema>, "level" | "split" | "task_ids"> {
  level: Level | null;
  split: Split;
  task_ids: string[] | null;
}

export interface EvalRequest {
  agentUrl: string;
  config: EvalConfig;
  /** Keys that mean nothing here. They are logged, since one may be a misspelling. */
  ignored: string[];
}

/** Reads `{"participants": {role: url}, "config": {…}}`, or throws a UsageError that names what is wrong. */
export function parseEvalRequest(text: string): EvalRequest {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    const shape = '{"participants": {"agent": "<url>"}, "config": {"level": 1}}';
    throw new UsageError(`The request must be JSON of the form ${shape}: ${messageOf(error)}`);
  }
  const { participants, config } = checked(requestSchema, json);
  return { agentUrl: agentAmong(participants), ...parseEvalConfig(config ?? {}) };
}

export function parseEvalConfig(given: Record<string, unknown>): Omit<EvalRequest, "agentUrl"> {
  // The platform may nest a submitter's settings, and adds its shard numbers outside them.
  const { assessment_config: nested, ...outer } = given;
  const entries = [...Object.entries(checked(record, nested ?? {})), ...Object.entries(outer)]
    .filter(([, value]) => value !== null && value !== undefined)
    .map(([key, value]): [string, unknown] => [aliases.get(key) ?? key, value]);
  const config = checked(configSchema, Object.fromEntries(entries));
  if (config.shard_index >= config.num_shards) {
    throw new UsageError(`shard_index is ${config.shard_index}, but must be below num_shards (${config.num_shards}).`);
  }
  const task_ids = config.task_ids?.flatMap((ids) => String(ids).split(/[,\s]+/)).filter(Boolean) ?? null;
  return {
    config: { ...config, level: parseLevel(config.level), task_ids },
    ignored: entries.map(([key]) => key).filter((key) => !Object.hasOwn(configSchema.shape, key)),
  };
}

/** `--judge-model` means `--scorer judge`. */
export function scorerNamed(flags: { scorer?: EvalConfig["scorer"]; judgeModel?: unknown }): typeof flags.scorer {
  const { scorer, judgeModel } = flags;
  if (judgeModel === undefined) return scorer;
  if (scorer && scorer !== "judge") throw new UsageError(`--judge-model is for --scorer judge, not ${scorer}.`);
  return "judge";
}

function agentAmong(participants: Record<string, string>): string {
  const urls = Object.values(participants);
  const url =
    participants.agent ?? participants.executor ?? participants.assistant ?? (urls.length === 1 ? urls[0] : undefined);
  if (url === undefined) throw new UsageError('participants must name the agent to evaluate, under the role "agent".');
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new UsageError("The agent in participants must be a URL that starts with http:// or https://.");
  }
  return url;
}

function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join(".") || "request"}: ${message}`);
  throw new UsageError(`Bad ${problems.join("; ")}.`);
}
