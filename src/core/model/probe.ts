import { z } from "zod";
import { codeOf, FatalError, GaiaError } from "../contract/errors.js";
import type { Facts, ModelInfo } from "../contract/profile.js";
import { textFetch } from "../net/loopback.js";
import { sleep } from "../process/waiting.js";
import type { Host } from "../settings/host.js";
import type { ModelSettings } from "../settings/model.js";
import { publicUrl } from "../settings/secrets.js";

const loose = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);
const size = loose(z.number().positive());

const propsSchema = z.object({
  default_generation_settings: z.object({ n_ctx: size }),
  total_slots: size,
  build_info: loose(z.string()),
  model_path: loose(z.string()),
  modalities: loose(z.object({ vision: z.boolean() })),
  chat_template_caps: loose(z.object({ supports_tools: z.boolean() })),
});
const listedSchema = z.object({
  id: z.string(),
  owned_by: loose(z.string()),
  max_model_len: size,
  context_length: size,
  architecture: loose(z.object({ input_modalities: z.array(z.string()) })),
});
const modelsSchema = z.object({ data: z.array(listedSchema) });
const ollamaSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: size })) });

type Listed = z.infer<typeof listedSchema>;
type Get = <T>(url: string, schema: z.ZodType<T>) => Promise<T | undefined>;

const hosted = new Map([
  ["api.openai.com", "openai"],
  ["openrouter.ai", "openrouter"],
]);
const LOADING_SECONDS = 600;

/** Learns what serves the endpoint, and its window and slots, without spending a completion. */
export async function probeEndpoint(settings: ModelSettings & { baseUrl: string }, host: Host): Promise<ModelInfo> {
  const { baseUrl } = settings;
  const get = getter(settings, host);
  const root = baseUrl.replace(/\/v1$/, "");
  const known = hosted.get(new URL(baseUrl).hostname);
  const props = known ? undefined : await get(`${root}/props`, propsSchema);
  const models = (await get(`${baseUrl}/models`, modelsSchema))?.data ?? [];
  const ollama = known || props ? undefined : await get(`${root}/api/ps`, ollamaSchema);

  const name = settings.model ?? defaultModel(models, props?.model_path);
  const listed = models.find(({ id }) => id === name);
  const llama = props && (props.build_info?.startsWith("gaia-model") ? "gaia-model" : "llama-server");
  const server = known ?? llama ?? (ollama ? "ollama" : listed?.max_model_len ? "vllm" : "other");
  const ollamaWindow = ollama && (ollama.models.find((model) => model.name.startsWith(name))?.context_length ?? 4096);
  const stated = props?.default_generation_settings.n_ctx ?? listed?.max_model_len ?? listed?.context_length;
  const window = settings.window ?? stated ?? ollamaWindow ?? (baseUrl.startsWith("https:") ? 128_000 : 32_768);
  const tool_calls = settings.toolCalls ?? (props?.chat_template_caps?.supports_tools === false ? "schema" : "native");
  const seesByName = /(^|\/)(gpt-(4o|4\.1|[5-9])|o[34]$|o4-|gemini-|claude-)/.test(name);
  return {
    name,
    server,
    build: props?.build_info ?? null,
    window,
    slots: props?.total_slots ?? null,
    vision:
      settings.vision ??
      props?.modalities?.vision ??
      listed?.architecture?.input_modalities.includes("image") ??
      seesByName,
    tool_calls,
    sampling: { ...(props ? llamaSampling(window, tool_calls) : {}), ...settings.sampling },
  };
}

/** llama.cpp's own defaults suit chat, and let a small model that is stuck write until its window is full. */
function llamaSampling(window: number, toolCalls: ModelInfo["tool_calls"]): Facts {
  return {
    temperature: 0.2,
    top_p: 0.95,
    top_k: 40,
    max_tokens: Math.floor(window / (toolCalls === "schema" ? 16 : 4)),
  };
}

function defaultModel(models: Listed[], path: string | undefined): string {
  const ids = models.map(({ id }) => id);
  if (ids.length <= 1 || ids.includes("gpt-4o"))
    return (ids.length === 1 ? ids[0] : path?.split(/[/\\]/).pop()) ?? "gpt-4o";
  throw new GaiaError(
    `The endpoint has several models. Choose one with --model or OPENAI_MODEL: ${ids.slice(0, 12).join(", ")}`,
  );
}

/** A route that is missing, slow or refused only means that nothing is learned. Nobody listening is an error. */
function getter({ baseUrl, apiKey }: ModelSettings & { baseUrl: string }, host: Host): Get {
  const fetch = textFetch(host);
  const headers: Record<string, string> = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
  const once = async (url: string): Promise<string | undefined> => {
    try {
      return await (await fetch(url, { headers, signal: AbortSignal.timeout(5000) })).text();
    } catch (error) {
      const code = codeOf(error);
      if (!code || /RESET|SOCKET|EPIPE/.test(code)) return undefined;
      const remedy = "Start the server, or mend --base-url (OPENAI_BASE_URL).";
      throw new FatalError(`Cannot reach the model's endpoint at ${publicUrl(baseUrl)} (${code}). ${remedy}`);
    }
  };
  return async (url, schema) => {
    let body = await once(url);
    for (let waited = 0; body?.includes('"unavailable_error"') && waited < LOADING_SECONDS; waited += 0.5) {
      await sleep(500);
      body = await once(url);
    }
    try {
      return schema.parse(JSON.parse(body ?? ""));
    } catch {
      return undefined;
    }
  };
}
