import { z } from "zod";
import { lenient } from "../contract/parsing.js";
import type { Prices } from "../contract/prices.js";

/** A route's JSON, or undefined where it is missing or has another shape. */
export type Get = <T>(
  url: string,
  schema: z.ZodType<T>,
  options?: { seconds?: number; post?: object },
) => Promise<T | undefined>;

/** What an endpoint says of itself and of one model. */
export interface Described {
  server?: string | undefined;
  window?: number | undefined;
  /** What the server is likely to load a model with that is not loaded yet. */
  likelyWindow?: number | undefined;
  maxOutput?: number | undefined;
  vision?: boolean | undefined;
  prices?: Prices | undefined;
  /** The provider's name for the model, where a gateway serves it under another. */
  realName?: string | undefined;
  shutdownDate?: string | undefined;
}

const size = lenient(z.number().positive());
const text = lenient(z.string());
const perToken = lenient(
  z
    .union([z.number(), z.string().min(1).transform(Number)])
    .pipe(z.number().nonnegative())
    .transform((dollars) => dollars * 1e6),
);
const date = lenient(
  z
    .union([z.iso.date(), z.iso.datetime({ offset: true }), z.number().positive().max(1e11)])
    .transform((when) => new Date(typeof when === "number" ? when * 1000 : when).toISOString().slice(0, 10)),
);

export const llamaPropsSchema = z.object({
  default_generation_settings: z.object({ n_ctx: size }),
  role: text,
  total_slots: size,
  build_info: text,
  model_path: text,
  modalities: lenient(z.object({ vision: z.boolean() })),
  chat_template_caps: lenient(z.object({ supports_tools: z.boolean() })),
});
export type LlamaProps = z.infer<typeof llamaPropsSchema>;

const listedSchema = z.object({
  id: z.string(),
  owned_by: text,
  max_model_len: size,
  context_length: size,
  context_window: size,
  max_context_length: size,
  max_input_tokens: size,
  max_tokens: size,
  max_output_tokens: size,
  architecture: lenient(z.object({ input_modalities: z.array(z.string()) })),
  capabilities: lenient(z.object({ image_input: z.object({ supported: z.boolean() }) })),
  pricing: lenient(
    z.object({ prompt: perToken, completion: perToken, input_cache_read: perToken, input_cache_write: perToken }),
  ),
  shutdown_date: date,
  retires_at: date,
  expiration_date: date,
});
export type Listed = z.infer<typeof listedSchema>;
export const listSchema = z.object({ data: z.array(listedSchema) });

const OWNERS: Record<string, string> = {
  llamacpp: "llama-server",
  vllm: "vllm",
  library: "ollama",
  organization_owner: "lm-studio",
};

/** From `/models`, where each provider has fields of its own. */
export function describeListed(listed: Listed): Described {
  const { max_model_len, context_length, context_window, max_context_length, max_input_tokens, pricing } = listed;
  return {
    server: max_model_len ? "vllm" : OWNERS[listed.owned_by ?? ""],
    window: max_model_len ?? max_input_tokens ?? context_length ?? context_window ?? max_context_length,
    maxOutput: listed.max_output_tokens ?? listed.max_tokens,
    vision: listed.architecture?.input_modalities.includes("image") ?? listed.capabilities?.image_input.supported,
    prices: pricesOf(pricing?.prompt, pricing?.completion, pricing?.input_cache_read, pricing?.input_cache_write),
    shutdownDate: listed.shutdown_date ?? listed.retires_at ?? listed.expiration_date,
  };
}

function pricesOf(prompt?: number, completion?: number, cached?: number, cacheWrite?: number): Prices | undefined {
  return prompt === undefined || completion === undefined ? undefined : { prompt, completion, cached, cacheWrite };
}

/** Ollama and LM Studio load a model at first use, with a small window unless they are told otherwise. */
const UNLOADED_WINDOW = 4096;

const ollamaSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: size })) });

async function describeOllama(get: Get, root: string, name: string): Promise<Described | undefined> {
  const running = await get(`${root}/api/ps`, ollamaSchema);
  const window = running?.models.find((model) => [name, `${name}:latest`].includes(model.name))?.context_length;
  if (!running) return undefined;
  const shown = await get(`${root}/api/show`, z.object({ capabilities: z.array(z.string()) }), {
    post: { model: name },
  });
  return { server: "ollama", window, likelyWindow: UNLOADED_WINDOW, vision: shown?.capabilities.includes("vision") };
}

const lmStudioSchema = z.object({
  data: z.array(z.object({ id: z.string(), state: z.string(), type: text, loaded_context_length: size })),
});

async function describeLmStudio(get: Get, root: string, name: string): Promise<Described | undefined> {
  const models = await get(`${root}/api/v0/models`, lmStudioSchema);
  const model = models?.data.find(({ id }) => id === name);
  const facts = { window: model?.loaded_context_length, vision: model && model.type === "vlm" };
  return models && { server: "lm-studio", ...facts, likelyWindow: UNLOADED_WINDOW };
}

const liteLlmSchema = z.object({
  data: z.array(
    z.object({
      model_name: z.string(),
      litellm_params: z.object({ model: z.string() }),
      model_info: z.object({
        max_input_tokens: size,
        max_output_tokens: size,
        supports_vision: lenient(z.boolean()),
        input_cost_per_token: perToken,
        output_cost_per_token: perToken,
        cache_read_input_token_cost: perToken,
        cache_creation_input_token_cost: perToken,
      }),
    }),
  ),
});

async function describeLiteLlm(get: Get, root: string, name: string): Promise<Described | undefined> {
  const models = await get(`${root}/model/info`, liteLlmSchema);
  const model = models?.data.find(({ model_name }) => model_name === name);
  if (!model) return models && { server: "litellm" };
  const info = model.model_info;
  const cache = [info.cache_read_input_token_cost, info.cache_creation_input_token_cost];
  const realName = model.litellm_params.model;
  return {
    server: "litellm",
    realName,
    window: info.max_input_tokens,
    maxOutput: info.max_output_tokens,
    vision: info.supports_vision,
    // It lists 0 for a model that it has no price for.
    prices: pricesOf(info.input_cost_per_token || undefined, info.output_cost_per_token, ...cache),
  };
}

/** Asks the routes that only one kind of server has. */
export async function describeServer(get: Get, root: string, name: string): Promise<Described> {
  const kinds = [describeOllama, describeLmStudio, describeLiteLlm];
  return (await Promise.all(kinds.map((describe) => describe(get, root, name)))).find(Boolean) ?? {};
}
