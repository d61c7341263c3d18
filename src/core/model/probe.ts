import { codeOf, GaiaError } from "../contract/errors.js";
import { Failure } from "../contract/failure.js";
import { isSelfHosted } from "../contract/model.js";
import type { Prices } from "../contract/prices.js";
import type { Facts, ModelInfo } from "../contract/profile.js";
import { request } from "../net/http.js";
import { sleep } from "../process/waiting.js";
import type { Host } from "../settings/host.js";
import { type Address, DEFAULT_MODELS, type ModelSettings, providerAt } from "../settings/model.js";
import { publicUrl } from "../settings/secrets.js";
import { parseJson } from "../text/json.js";
import type { Dialect } from "./adapters/adapter.js";
import { type CatalogEntry, lookUpModel, nearestRelative, priceTierOf } from "./endpoint/catalog.js";
import { samplingFor } from "./quirks.js";
import {
  type Described,
  describeListed,
  describeServer,
  type Get,
  type Listed,
  type LlamaProps,
  listSchema,
  llamaPropsSchema,
} from "./servers.js";

export interface Probed {
  info: ModelInfo;
  family: Dialect["family"];
  prices: Prices | undefined;
  catalog: CatalogEntry | undefined;
  search: number | undefined;
}

const LOADING_SECONDS = 600;
const SEES_BY_NAME = /(^|[/.])(gpt-(4o|4\.1|[5-9])|o[34]$|o4-|gemini-|claude-)/;
/** Anthropic's format requires a limit. This leaves room for long thinking. */
const MAX_OUTPUT_TOKENS = 32_000;

/** Learns what serves the endpoint, and the model's window, slots and prices, without spending a completion. */
export async function probeEndpoint(settings: ModelSettings & Address, host: Host): Promise<Probed> {
  const { name, props, ...found } = await describe(settings, getter(settings, host));
  const { server = "other", realName = name } = found;
  const isOwn = isSelfHosted(server) || /^(ollama|hosted_vllm|lm_studio|llamafile)/.test(realName);
  const catalog = isOwn ? undefined : lookUpModel(realName, settings.baseUrl);
  const known = settings.window ?? found.window ?? catalog?.window;
  const relative = isOwn ? undefined : (catalog ?? nearestRelative(realName));
  const price_tier = settings.window ? undefined : priceTierOf(relative);
  const window =
    known ?? found.likelyWindow ?? relative?.window ?? (settings.baseUrl.startsWith("https:") ? 128_000 : 32_768);
  const tool_calls = settings.toolCalls ?? (props?.chat_template_caps?.supports_tools === false ? "schema" : "native");
  const max_tokens = Math.min(found.maxOutput ?? Infinity, MAX_OUTPUT_TOKENS, Math.floor(window / 4));
  const sampling = {
    ...(settings.api === "anthropic" && { max_tokens }),
    ...(props && llamaSampling(window, tool_calls)),
    ...settings.sampling,
  };
  const info: ModelInfo = {
    name,
    server,
    api: settings.api,
    build: props?.build_info ?? null,
    window,
    ...(known === undefined && { window_guessed: true }),
    ...(price_tier && { price_tier }),
    slots: props?.total_slots ?? null,
    vision: settings.vision ?? found.vision ?? SEES_BY_NAME.test(realName),
    tool_calls,
    sampling: samplingFor(settings.api, sampling),
    ...(found.shutdownDate && { shutdown_date: found.shutdownDate }),
  };
  const family = (["claude", "gemini"] as const).find((name) => !isOwn && realName.toLowerCase().includes(name));
  return { info, family, prices: isOwn ? undefined : found.prices, catalog, search: relative?.search };
}

async function describe(
  { baseUrl, model }: ModelSettings & Address,
  get: Get,
): Promise<Described & { name: string; props?: LlamaProps | undefined }> {
  const root = baseUrl.replace(/\/v1$/, "");
  const provider = providerAt(baseUrl);
  const general = provider ? undefined : await get(`${root}/props`, llamaPropsSchema);
  const isRouter = general?.role === "router";
  // Anthropic lists 20 models a page.
  const models =
    (await get(`${baseUrl}/models${provider === "anthropic" ? "?limit=1000" : ""}`, listSchema))?.data ?? [];
  const name = model ?? defaultModel(models, general?.model_path);
  // A router's own properties are dummies. Asked for a model's, it loads that model first.
  const routed =
    isRouter &&
    (await get(`${root}/props?model=${encodeURIComponent(name)}`, llamaPropsSchema, { seconds: LOADING_SECONDS }));
  const props = routed || general;
  const listed = models.find(({ id }) => id === name || id === `models/${name}`);
  const own = props ? describeLlama(props) : provider ? { server: provider } : await describeServer(get, root, name);
  const stated = Object.entries(own).filter(([, value]) => value !== undefined);
  return { name, props, ...(listed && describeListed(listed)), ...Object.fromEntries(stated) };
}

function describeLlama({ build_info, default_generation_settings, modalities }: LlamaProps): Described {
  return {
    server: build_info?.startsWith("gaia-model") ? "gaia-model" : "llama-server",
    window: default_generation_settings.n_ctx,
    vision: modalities?.vision,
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
  if (ids.length <= 1) return ids[0] ?? path?.split(/[/\\]/).pop() ?? DEFAULT_MODELS.chat;
  const usual = [DEFAULT_MODELS.chat, DEFAULT_MODELS.formerChat].find((name) => ids.includes(name));
  if (usual) return usual;
  throw new GaiaError(
    `The endpoint has several models. Choose one with --model or OPENAI_MODEL: ${ids.slice(0, 12).join(", ")}`,
  );
}

/** A route that is missing, slow or refused only means that nothing is learned. Nobody listening is an error. */
function getter({ baseUrl, apiKey, query, prefix, ...endpoint }: Address, host: Host): Get {
  const headers = { ...(apiKey && { authorization: `Bearer ${apiKey}` }), ...endpoint.headers };
  const once = async (route: string, { seconds = 5, post }: Parameters<Get>[2] = {}): Promise<string | undefined> => {
    const url = new URL(route);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    try {
      const signal = AbortSignal.timeout(seconds * 1000);
      const sent = post && {
        method: "POST",
        body: JSON.stringify(post),
        headers: { ...headers, "content-type": "application/json" },
      };
      return await (await request(host, url.href, { headers, signal, ...sent })).body.text();
    } catch (error) {
      const code = codeOf(error);
      if (!code || /RESET|SOCKET|EPIPE/.test(code)) return undefined;
      const remedy = `Start the server, or correct ${prefix ? `the ${prefix}* settings` : "--base-url (OPENAI_BASE_URL)"}.`;
      throw new Failure("fatal", `Cannot reach the model's endpoint at ${publicUrl(baseUrl)} (${code}). ${remedy}`);
    }
  };
  return async (url, schema, options) => {
    let body = await once(url, options);
    for (let waited = 0; body?.includes('"unavailable_error"') && waited < LOADING_SECONDS; waited += 0.5) {
      await sleep(500);
      body = await once(url, options);
    }
    return parseJson(schema, body);
  };
}
