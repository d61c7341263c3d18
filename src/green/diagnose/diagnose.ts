import pLimit from "p-limit";
import { z } from "zod";
import { Ledger } from "../../core/attempt/budget.js";
import { withAttempt } from "../../core/attempt/context.js";
import { GaiaError } from "../../core/contract/errors.js";
import { stopsRun } from "../../core/contract/failure.js";
import { ContextOverflow, estimateTokens, type Model, type ModelReply } from "../../core/contract/model.js";
import type { Tokens, TraceEvent } from "../../core/contract/trace.js";
import { strictJson } from "../../core/text/json.js";
import { withoutFolders } from "../analysis/publish.js";
import { hasFailed } from "../analysis/summary.js";
import { appendOpinion, type Opinion, opinionCauseSchema, readOpinions } from "../store/opinions.js";
import { type AttemptRow, type StoredRun, type TaskRecord, tasksById } from "../store/records.js";
import { readTrace } from "../store/traces.js";
import { diagnosisRequest } from "./prompt.js";

export interface FailedAttempt {
  task: TaskRecord;
  row: AttemptRow;
}

interface DiagnoseOptions {
  model: Model;
  concurrency: number;
  /** US dollars, which the requests stay within. */
  maxCost?: number | undefined;
  signal: AbortSignal;
  onEnd(failure: FailedAttempt, result: Opinion | GaiaError): void;
}

/** A reply is short, but a reasoning model thinks first. */
const REPLY_TOKENS = 600;
const MAX_ADVICE_CHARS = 500;
/** After this many failures in a row, the model or its endpoint is the cause. */
const MAX_FAILURES_IN_A_ROW = 5;

const replySchema = z.object({ step: z.int(), member: z.string(), cause: opinionCauseSchema, advice: z.string() });
const { $schema: _, ...replyJsonSchema } = z.toJSONSchema(replySchema, {
  // Bounds break llama-server's grammar.
  override: ({ jsonSchema }) => void Object.assign(jsonSchema, { minimum: undefined, maximum: undefined }),
});
/** An endpoint may ignore the schema. */
const lenientSchema = replySchema.extend({ step: z.coerce.number().catch(0), member: z.string().catch("") });

/** The failed attempts that have something to read, and no opinion yet. */
export function undiagnosed(run: StoredRun): FailedAttempt[] {
  const opinions = readOpinions(run);
  const tasks = tasksById(run);
  return run.rows.flatMap((row) => {
    const task = tasks.get(row.task_id);
    const isWanted = hasFailed(row) && !opinions.has(row) && Boolean(row.reply || row.usage?.steps);
    return task && isWanted ? [{ task, row }] : [];
  });
}

/** What each request is expected to use. */
export function expectedTokens(run: StoredRun, failures: FailedAttempt[], window: number): Tokens[] {
  return failures.map(({ task, row }) => {
    const prompt = estimateTokens(diagnosisRequest(task, row, readTrace(run, row), window));
    return { prompt, cached: null, completion: REPLY_TOKENS, cost: null };
  });
}

/** Stores each opinion as it comes, and gives what was spent. A failure that all requests would meet is thrown. */
export async function diagnoseFailures(
  run: StoredRun,
  failures: FailedAttempt[],
  options: DiagnoseOptions,
): Promise<number | null> {
  const { model, maxCost = null, signal, onEnd } = options;
  const budget = new Ledger(maxCost);
  let isPriced = false;
  let [fatal, failuresInARow]: [unknown, number] = [undefined, 0];
  appendOpinion(run);

  async function diagnoseOne(failure: FailedAttempt): Promise<void> {
    const { task, row } = failure;
    const trace = readTrace(run, row);
    const ask = (window: number): Promise<ModelReply> => {
      const prompt = { messages: diagnosisRequest(task, row, trace, window), tools: [], schema: replyJsonSchema };
      return withAttempt({ signal, budget }, (context) => model.reply(prompt, context));
    };
    const reply = await ask(model.info.window).catch((error: unknown) => {
      if (!(error instanceof ContextOverflow)) throw error;
      return ask(Math.min(error.detail.window ?? 16_384, model.info.window) / 2);
    });
    isPriced ||= reply.tokens.cost !== null;
    const opinion = opinionIn(reply, row, trace, model);
    appendOpinion(run, opinion);
    failuresInARow = 0;
    onEnd(failure, opinion);
  }

  await pLimit(options.concurrency).map(failures, async (failure) => {
    if (fatal || signal.aborted || budget.failure) return;
    await diagnoseOne(failure).catch((error: unknown) => {
      if (signal.aborted || budget.failure) return;
      const isOwn = error instanceof GaiaError && !stopsRun(error);
      if (isOwn && ++failuresInARow < MAX_FAILURES_IN_A_ROW) onEnd(failure, error);
      else fatal ??= error;
    });
  });
  if (fatal) throw fatal;
  return isPriced ? budget.spent : null;
}

function opinionIn({ text, tokens }: ModelReply, row: AttemptRow, trace: TraceEvent[], model: Model): Opinion {
  const said = lenientSchema.safeParse(strictJson(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1))).data;
  if (!said) throw new GaiaError("The model's reply is not the JSON that was asked for.");
  const steps = trace
    .filter((event) => event.type === "model")
    .filter(({ step, purpose }) => !purpose && step === said.step);
  const blamed = steps.find(({ member }) => member === said.member) ?? steps[0];
  return {
    format_version: 1,
    task_id: row.task_id,
    repeat_index: row.repeat_index,
    started_at: row.started_at,
    model: withoutFolders(model.info.name),
    step: blamed?.step ?? null,
    member: blamed?.member ?? null,
    cause: said.cause,
    advice: said.advice.trim().slice(0, MAX_ADVICE_CHARS).toWellFormed(),
    cost: tokens.cost,
  };
}
