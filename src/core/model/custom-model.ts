import { z } from "zod";
import { FatalError, GaiaError, messageOf } from "../contract/errors.js";
import {
  type CustomModel,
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
import { argumentsText } from "./adapters/shared.js";
import { traceRequest, withTracedReplies } from "./context.js";
import { withPricing } from "./pricing.js";
import { withRepairs } from "./repair/repair.js";
import { withSchemaCalls } from "./schema-calls.js";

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

export function adoptModel(custom: CustomModel, prices: Prices | undefined): Model {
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
  const priced = withPricing({ info, reply: (request) => ask(custom, request) }, { given: prices });
  const model = withTracedReplies(withRepairs(priced));
  return info.tool_calls === "schema" ? withSchemaCalls(model) : model;
}

async function ask(custom: CustomModel, request: ModelRequest): Promise<ModelReply> {
  traceRequest(request);
  const given = await abortable((async () => custom.reply(request))(), request.signal).catch((error: unknown) => {
    request.signal.throwIfAborted();
    throw error instanceof GaiaError ? error : new GaiaError(`The model in --config failed: ${messageOf(error)}`);
  });
  const parsed = replySchema.safeParse(typeof given === "string" ? { text: given } : given);
  if (!parsed.success) {
    throw new FatalError(
      `The model in --config must return a string, or an object with text or calls:\n${z.prettifyError(parsed.error)}`,
    );
  }
  const { text, thinking, calls = [], tokens, cut, raw } = parsed.data;
  return replyOf(
    {
      text: text ?? "",
      thinking: thinking ?? "",
      calls: calls.map(({ id = "", name, arguments: given }) => ({ id, name, arguments: argumentsText(given) })),
      tokens: { ...NO_TOKENS, ...tokens },
      cut,
    },
    raw === undefined ? undefined : { format: "custom", data: raw },
  );
}
