import { choice, headers, jsonObject, number, onOff, prices, text, url } from "../values.js";
import { apiKey, ownedBy } from "./row.js";

/** A name that can only mean a model on this machine. */
export function runsHere(model = ""): boolean {
  return /^(builtin$|hf:)/.test(model);
}

export const modelRows = {
  ...ownedBy("purple", {
    openaiKey: { ...apiKey("OPENAI_API_KEY", "for OpenAI, or for the endpoint in OPENAI_BASE_URL"), common: true },
    anthropicKey: {
      ...apiKey("ANTHROPIC_API_KEY", "used only with a claude-… model or --api anthropic"),
      common: true,
    },
    geminiKey: { ...apiKey("GEMINI_API_KEY", "used only with a gemini-… model"), common: true },
    openrouterKey: { ...apiKey("OPENROUTER_API_KEY", "for OpenRouter"), common: true },
    baseUrl: {
      variable: "OPENAI_BASE_URL",
      flag: "--base-url <url>",
      type: url,
      help: "the model's endpoint, such as http://127.0.0.1:8080/v1",
      common: true,
      recorded: "restore",
    },
    model: {
      variable: "OPENAI_MODEL",
      flag: "--model <name>",
      type: text,
      help: "the endpoint's model; or builtin, FILE.gguf or hf:OWNER/REPO[:QUANT] to run one here",
      common: true,
      recorded: "restore",
    },
    api: {
      variable: "GAIA_API",
      flag: "--api <format>",
      type: choice(["chat", "responses", "anthropic"]),
      help: "the wire format: chat, responses or anthropic; found out when unset",
      recorded: "restore",
    },
    anthropicBaseUrl: {
      variable: "ANTHROPIC_BASE_URL",
      type: url,
      help: "another address for Anthropic's API",
      recorded: "require",
    },
    extraBody: {
      variable: "GAIA_EXTRA_BODY",
      flag: "--extra-body <json>",
      type: jsonObject,
      help: "JSON fields to add to every request to the model",
      recorded: "restore",
    },
    extraHeaders: {
      variable: "GAIA_EXTRA_HEADERS",
      type: headers,
      help: "headers to add to every request to the model, as a JSON object",
      secret: true,
    },
    temperature: {
      variable: "GAIA_TEMPERATURE",
      flag: "--temperature <n>",
      type: number({ min: 0, max: 2 }),
      help: "sampling temperature",
      recorded: "restore",
    },
    topP: {
      variable: "GAIA_TOP_P",
      flag: "--top-p <n>",
      type: number({ min: 0, max: 1 }),
      help: "nucleus sampling",
      recorded: "restore",
    },
    topK: {
      variable: "GAIA_TOP_K",
      flag: "--top-k <n>",
      type: number({ min: 0, whole: true }),
      help: "top-k sampling",
      recorded: "restore",
    },
    seed: {
      variable: "GAIA_SEED",
      flag: "--seed <n>",
      type: number({ min: 0, whole: true }),
      help: "sampling seed",
      recorded: "restore",
    },
    maxTokens: {
      variable: "GAIA_MAX_TOKENS",
      type: number({ min: 1, whole: true }),
      help: "the most tokens in one reply",
      recorded: "restore",
    },
    reasoningEffort: {
      variable: "GAIA_REASONING_EFFORT",
      flag: "--reasoning-effort <effort>",
      type: text,
      help: "for reasoning models: none, low, medium, high",
      recorded: "restore",
    },
    serviceTier: {
      variable: "GAIA_SERVICE_TIER",
      flag: "--service-tier <tier>",
      type: choice(["flex", "default", "priority"]),
      help: "flex is about half the price, and its queue is off the clock; or default, or priority",
      recorded: "restore",
    },
    toolCalls: {
      variable: "GAIA_TOOL_CALLS",
      flag: "--tool-calls <how>",
      type: choice(["native", "schema"]),
      help: "native, or schema for a model without tool calls; found out when unset",
      recorded: "restore",
    },
    contextWindow: {
      variable: "GAIA_CONTEXT_WINDOW",
      type: number({ min: 512, whole: true }),
      help: "the model's window in tokens; found out when unset",
      recorded: "restore",
    },
    modelVision: {
      variable: "GAIA_MODEL_VISION",
      type: onOff,
      help: "whether the model sees images; found out when unset",
      recorded: "restore",
    },
  }),
  ...ownedBy("both", {
    prices: {
      variable: "GAIA_PRICES",
      flag: "--prices <p,c[,cached]>",
      type: prices,
      example: "2.5,10,1.25",
      help: "dollars per million prompt, completion and cached tokens",
      recorded: "restore",
    },
  }),
};

export const localModelRows = ownedBy("purple", {
  modelThreads: {
    variable: "GAIA_MODEL_THREADS",
    type: number({ min: 1, max: 512, whole: true }),
    help: "threads, if not one for each core",
  },
  modelContext: {
    variable: "GAIA_MODEL_CONTEXT",
    type: number({ min: 256, max: 2 ** 21, whole: true }),
    help: "its window in tokens, if not the largest that fits",
  },
  modelGpu: { variable: "GAIA_MODEL_GPU", type: onOff, default: "on", help: "use a GPU where there is one" },
  modelPromptCache: {
    variable: "GAIA_MODEL_PROMPT_CACHE",
    type: onOff,
    default: "on",
    help: "keep the state after the system prompt on disk",
  },
});
