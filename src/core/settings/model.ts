import { mapKeys } from "es-toolkit";
import { UsageError } from "../contract/errors.js";
import { definedFacts, type Facts } from "../contract/profile.js";
import type { PurpleSettings } from "./settings.js";

export const DEFAULT_MODELS = {
  chat: "gpt-6-luna",
  transcription: "gpt-transcribe",
  /** Chosen only at an endpoint that lists several models, and not today's default. */
  formerChat: "gpt-4o",
} as const;

export type Api = NonNullable<PurpleSettings["api"]>;

/** Where a model is, and how to be let in. */
export interface Address {
  /** Without a query or the route of a format. */
  baseUrl: string;
  apiKey: string | undefined;
  /** The variable that the key comes from, for messages. */
  keyName: string;
  /** Such as `GAIA_JUDGE_`, for a model that has settings of its own, which its errors then name. */
  prefix?: string | undefined;
  headers: Record<string, string>;
  query: Record<string, string>;
}

export interface ModelSettings extends Omit<Address, "baseUrl"> {
  /** Undefined when neither an endpoint nor a key is set. */
  baseUrl: string | undefined;
  model: string | undefined;
  api: Api;
  /** The user chose the format, so no refusal changes it. */
  isApiFixed: boolean;
  /** Only what the user set, by the names that endpoints use. */
  sampling: Facts;
  extraBody: Record<string, unknown>;
  toolCalls: "native" | "schema" | undefined;
  window: number | undefined;
  vision: boolean | undefined;
}

/** The services that a key alone selects, by the name that a run records as its server. */
export const PROVIDERS = {
  openai: { url: "https://api.openai.com/v1", key: "openaiKey", keyName: "OPENAI_API_KEY" },
  openrouter: { url: "https://openrouter.ai/api/v1", key: "openrouterKey", keyName: "OPENROUTER_API_KEY" },
  anthropic: { url: "https://api.anthropic.com/v1", key: "anthropicKey", keyName: "ANTHROPIC_API_KEY" },
  gemini: {
    url: "https://generativelanguage.googleapis.com/v1beta/openai",
    key: "geminiKey",
    keyName: "GEMINI_API_KEY",
  },
} as const;
type Provider = keyof typeof PROVIDERS;

export const ROUTES: Record<Api, string> = {
  chat: "/chat/completions",
  responses: "/responses",
  anthropic: "/messages",
};

export function providerAt(url: string): Provider | "azure" | undefined {
  const { hostname, pathname } = new URL(url);
  if (
    /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/.test(hostname) ||
    pathname.includes("/openai/deployments/")
  )
    return "azure";
  return (Object.keys(PROVIDERS) as Provider[]).find((name) => new URL(PROVIDERS[name].url).hostname === hostname);
}

/** Gemini's own routes lie beside this one, at Google or behind a proxy. */
export function isGeminiApi(baseUrl: string): boolean {
  return /\/v1(beta|alpha)\/openai$/.test(baseUrl);
}

/** The provider that a model's name or `--api` asks for. */
export function namedProvider({ model = "", api }: Pick<PurpleSettings, "model" | "api">): Provider | undefined {
  if (api === "anthropic" || model.startsWith("claude-")) return "anthropic";
  return model.startsWith("gemini-") ? "gemini" : undefined;
}

export function modelSettings(settings: PurpleSettings): ModelSettings {
  const implied = settings.baseUrl ? undefined : impliedProvider(settings);
  const given = settings.baseUrl ?? (implied && urlOf(implied, settings));
  const address = given === undefined ? undefined : parseAddress(given);
  const provider = implied ?? (given === undefined ? undefined : providerAt(given));
  const chosenApi = settings.api ?? address?.api;
  const owner = implied ?? keyOwner({ ...settings, api: chosenApi }, provider);
  const apiKey = settings[PROVIDERS[owner].key];
  const takesResponses =
    provider === "openai" ||
    (provider === "azure" && !address?.deployment && /\/openai(\/v1)?$/.test(address?.baseUrl ?? ""));
  const isClaudeOnAzure = provider === "azure" && address?.baseUrl.endsWith("/anthropic/v1");
  const api =
    chosenApi ??
    ([provider, owner].includes("anthropic") || isClaudeOnAzure ? "anthropic" : takesResponses ? "responses" : "chat");
  if (settings.serviceTier && api === "anthropic")
    throw new UsageError(`Anthropic's API has no --service-tier ${settings.serviceTier}. Leave it out.`);
  const isAzure = provider === "azure" || address?.query["api-version"] !== undefined;
  const usualModel = { openai: DEFAULT_MODELS.chat, openrouter: `openai/${DEFAULT_MODELS.chat}` }[String(provider)];
  return {
    baseUrl: address?.baseUrl,
    apiKey,
    keyName: PROVIDERS[owner].keyName,
    headers: {
      ...(apiKey && isAzure && { "api-key": apiKey }),
      ...(api === "anthropic" && { "anthropic-version": "2023-06-01", ...(apiKey && { "x-api-key": apiKey }) }),
      ...mapKeys(settings.extraHeaders ?? {}, (_, name) => name.toLowerCase()),
    },
    query: address?.query ?? {},
    model: settings.model ?? address?.deployment ?? usualModel,
    api,
    isApiFixed: settings.api !== undefined,
    sampling: samplingOf(settings),
    extraBody: settings.extraBody ?? {},
    toolCalls: settings.toolCalls,
    window: settings.contextWindow,
    vision: settings.modelVision,
  };
}

function impliedProvider(settings: PurpleSettings): Provider | undefined {
  const { openrouterKey, openaiKey, model } = settings;
  const named = namedProvider(settings);
  const isSetUp = named && (settings[PROVIDERS[named].key] || (named === "anthropic" && settings.anthropicBaseUrl));
  // With both keys set, a name such as `qwen/qwen3-32b` can only be OpenRouter's.
  if (!isSetUp && openrouterKey && (!openaiKey || model?.includes("/"))) return "openrouter";
  return named ?? (openaiKey ? "openai" : undefined);
}

function urlOf(provider: Provider, { anthropicBaseUrl }: PurpleSettings): string {
  if (provider !== "anthropic" || !anthropicBaseUrl) return PROVIDERS[provider].url;
  // Anthropic's own clients take this variable without `/v1`.
  return anthropicBaseUrl.replace(/(\/v1(\/messages)?)?(?=\?|$)/, "/v1");
}

/** Whose key goes to an address that the user gave. Another provider's key does only where that provider is named. */
function keyOwner(settings: PurpleSettings, at: Provider | "azure" | undefined): Provider {
  const has = (provider: Provider): boolean => settings[PROVIDERS[provider].key] !== undefined;
  if (at === "azure") return "openai";
  if (at) return has(at) || !has("openai") ? at : "openai";
  const named = namedProvider(settings);
  return named && has(named) && (settings.api === "anthropic" || !has("openai")) ? named : "openai";
}

/** People paste the address of the server, or of the route itself. */
function parseAddress(given: string): Pick<Address, "baseUrl" | "query"> & { api?: Api; deployment?: string } {
  const url = new URL(given);
  const query = Object.fromEntries(url.searchParams);
  const [, path = "", route = ""] =
    /^(.*?)(\/chat\/completions|\/audio\/transcriptions|\/responses|\/messages)?\/*$/.exec(url.pathname) ?? [];
  const provider = providerAt(given);
  const azure = "api-version" in query ? "/openai" : "/openai/v1";
  const isBareAzure = provider === "azure" && (path === "" || path === "/openai");
  url.pathname = isBareAzure
    ? azure
    : (provider === "azure" ? path.replace(/\/anthropic$/, "/anthropic/v1") : path) ||
      (provider && provider !== "azure" ? new URL(PROVIDERS[provider].url).pathname : "/v1");
  url.search = "";
  url.hash = "";
  const api = (["responses", "anthropic"] as const).find((name) => ROUTES[name] === route);
  return { baseUrl: url.href, query, api, deployment: /\/openai\/deployments\/([^/]+)/.exec(path)?.[1] };
}

function samplingOf({ temperature, topP, topK, seed, maxTokens, reasoningEffort, serviceTier }: PurpleSettings): Facts {
  return definedFacts({
    temperature,
    top_p: topP,
    top_k: topK,
    seed,
    max_tokens: maxTokens,
    reasoning_effort: reasoningEffort,
    service_tier: serviceTier,
  });
}
