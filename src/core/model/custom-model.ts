import { z } from "zod";
import { GaiaError, messageOf } from "../contract/errors.js";
import { Failure } from "../contract/failure.js";
import {
  type CustomModel,
  estimateTokens,
  type Model,
  type ModelReply,
  type ModelRequest,
  NO_TOKENS,
  replyOf,
} from "../contract/model.js";
import type { Prices } from "../contract/prices.js";
import type { ModelInfo } from "../contract/profile.js";
import { tokensSchema } from "../contract/trace.js";
import { abortable } from "../process/waiting.js";
import { toolCallOf } from "./adapters/shared.js";
import { asAgentModel, type BilledModel } from "./connect.js";
import { Billing, MAIN_PRICE_SETTING } from "./endpoint/billing.js";
import { traceRequest } from "./tracing.js";

const replySchema = z.object({
  text: z.string().nullish(),
  thinking: z.string().nullish(),
  calls: z
    .array(z.object({ id: z.string().optional(), name: z.string(), arguments: z.unknown().optional() }))
    .optional(),
  tokens: tokensSchema.partial().optional(),
  cut: z.enum(["length", "error"]).optional(),
  raw: z.unknown().optional(),
});

export function adoptModel(custom: CustomModel, prices: Prices | undefined): BilledModel {
  const info: ModelInfo = {
    name: "custom",
    server: "config",
    api: "custom",
    build: null,
    window: 128_000,
    ...(custom.info?.window === undefined && { window_guessed: true }),
    slots: null,
    vision: false,
    tool_calls: "native",
    sampling: {},
    ...custom.info,
  };
  const billing = new Billing({ model: info.name, priceSetting: MAIN_PRICE_SETTING, given: prices });
  const reply: Model["reply"] = (prompt, context) => {
    const send = (): Promise<ModelReply> => ask(custom, { ...prompt, signal: context.signal, emit: context.emit });
    return billing.call({ size: estimateTokens(prompt.messages), purpose: prompt.purpose, send }, context);
  };
  return asAgentModel({ info, reply }, billing);
}

async function ask(custom: CustomModel, request: ModelRequest): Promise<ModelReply> {
  traceRequest(request, request.emit);
  const given = await abortable((async () => custom.reply(request))(), request.signal).catch((error: unknown) => {
    request.signal.throwIfAborted();
    throw error instanceof GaiaError ? error : new GaiaError(`The model in --config failed: ${messageOf(error)}`);
  });
  const parsed = replySchema.safeParse(typeof given === "string" ? { text: given } : given);
  if (!parsed.success) {
    throw new Failure(
      "fatal",
      `The model in --config must return a string, or an object with text or calls:\n${z.prettifyError(parsed.error)}`,
    );
  }
  const { text, thinking, calls = [], tokens, cut, raw } = parsed.data;
  const reply = { text: text ?? "", thinking: thinking ?? "", calls: calls.map(toolCallOf), cut };
  const wireForm = raw === undefined ? undefined : { format: "custom", data: raw };
  return replyOf({ ...reply, tokens: { ...NO_TOKENS, ...tokens } }, wireForm);
}
