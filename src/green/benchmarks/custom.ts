import { createHash } from "node:crypto";
import { z } from "zod";
import {
  type Benchmark,
  type BenchmarkTask,
  type BenchmarkTraits,
  judgementSchema,
  type OpenTask,
  traitsSchema,
} from "../../core/contract/benchmark.js";
import { GaiaError, messageOf, UsageError } from "../../core/contract/errors.js";
import { Failure } from "../../core/contract/failure.js";
import type { BenchmarkDefinition, BenchmarkOptions } from "./definition.js";
import { gradedTask } from "./gaia/prompt.js";

type Soon<T> = T | Promise<T>;

/** A benchmark of `--config`. It has the shape of ours, and may leave out all but its tasks. */
export interface CustomBenchmark {
  name?: string;
  traits?: Partial<BenchmarkTraits>;
  load(options: BenchmarkOptions): Soon<CustomTasks>;
}

interface CustomTasks extends Partial<Omit<Benchmark, "tasks" | "open">> {
  tasks: (Pick<BenchmarkTask, "id" | "question"> & Partial<BenchmarkTask>)[];
  /** Without it, the question is sent as GAIA's are, and the run's scorer compares the answer with `gold`. */
  open?(task: BenchmarkTask): Soon<CustomTask>;
}

interface CustomTask extends Pick<OpenTask, "judge"> {
  question: Pick<OpenTask["question"], "text"> & Partial<OpenTask["question"]>;
  close?(): Soon<void>;
}

const definitionSchema = z.object({ traits: traitsSchema.partial().strict().optional(), load: z.function() });
const optionalText = z.string().nullable().default(null);
const taskSchema = z.object({
  id: z.string().min(1),
  level: z.literal([1, 2, 3]).default(1),
  question: z.string(),
  gold: optionalText,
  aliases: z.array(z.string()).optional(),
  fileName: optionalText,
  steps: optionalText,
});
const loadedSchema = z.object({
  // Ids name folders, and some file systems ignore letter case.
  tasks: z
    .array(taskSchema.loose())
    .refine((all) => new Set(all.map(({ id }) => id.toLowerCase())).size === all.length, "two tasks have one id"),
  revision: z.string().nullish(),
});
const verdictSchema = z.object({
  predicted: z.string(),
  correct: z.boolean().nullable(),
  judgement: judgementSchema.optional(),
});

export function adoptBenchmark(name: string, given: unknown): BenchmarkDefinition {
  const checked = <T>(schema: z.ZodType<T>, value: unknown): T => {
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    throw new UsageError(`Bad benchmark ${name} in --config:\n${z.prettifyError(parsed.error)}`);
  };
  const stated = checked(definitionSchema, given).traits;
  const traits = { stateful: false, rescorable: false, stepsTitle: "Steps", ...stated, submittable: false };
  return {
    name,
    traits,
    async load(options) {
      const own = await (async () => (given as CustomBenchmark).load(options))().catch((error: unknown) => {
        throw new GaiaError(`The benchmark ${name} in --config failed to load: ${messageOf(error)}`);
      });
      const { tasks, revision } = checked(loadedSchema, own);
      if (!own.open && tasks.some(({ fileName }) => fileName))
        throw new UsageError(
          `A task of the benchmark ${name} has a fileName, so it needs an open() that gives the file.`,
        );
      return {
        name,
        isCustom: true,
        traits: { ...traits, rescorable: stated?.rescorable ?? !own.open },
        revision: revision ?? `sha256:${createHash("sha256").update(JSON.stringify(tasks)).digest("hex").slice(0, 16)}`,
        split: own.split ?? options.split,
        tasks: tasks.filter(({ level }) => options.level === null || level === options.level),
        agentSettings: own.agentSettings,
        prepare: async (chosen) => own.prepare?.(chosen),
        open: async (task) => adoptTask(name, await (own.open?.(task) ?? gradedTask(task, [], options.grade))),
        close: async () => own.close?.(),
      };
    },
  };
}

/** Only the text and the files are passed on, so that nothing else of a task can reach the agent. */
function adoptTask(name: string, open: CustomTask): OpenTask {
  return {
    question: { text: open.question.text, files: open.question.files ?? [] },
    async judge(...given) {
      const verdict = verdictSchema.safeParse(await open.judge(...given)).data;
      if (verdict) return verdict;
      const shape = "{predicted: string, correct: boolean}";
      throw new Failure("fatal", `The judge of the benchmark ${name} must return ${shape}.`);
    },
    close: async () => open.close?.(),
  };
}
