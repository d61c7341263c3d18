import { resolve } from "node:path";
import { type Environment, overlay } from "./environment.js";

interface ExecutorFlag {
  flag: string;
  setting: string;
  help: string;
  /** Made absolute, so that a run resumes from any folder. */
  path?: true;
}

/** Each flag of the executor is one setting of `.env.example`, so one parser serves flags, environment and library. */
export const executorFlags = {
  baseUrl: { flag: "--base-url <url>", setting: "OPENAI_BASE_URL", help: "an OpenAI-compatible endpoint" },
  model: {
    flag: "--model <name>",
    setting: "OPENAI_MODEL",
    help: "the endpoint's model; or builtin, FILE.gguf or hf:OWNER/REPO[:QUANT] to run one here",
  },
  temperature: { flag: "--temperature <n>", setting: "GAIA_TEMPERATURE", help: "sampling temperature" },
  topP: { flag: "--top-p <n>", setting: "GAIA_TOP_P", help: "nucleus sampling" },
  topK: { flag: "--top-k <n>", setting: "GAIA_TOP_K", help: "top-k sampling" },
  seed: { flag: "--seed <n>", setting: "GAIA_SEED", help: "sampling seed" },
  reasoningEffort: {
    flag: "--reasoning-effort <effort>",
    setting: "GAIA_REASONING_EFFORT",
    help: "for reasoning models: none, low, medium, high",
  },
  systemPrompt: {
    flag: "--system-prompt <file>",
    setting: "GAIA_SYSTEM_PROMPT",
    help: "a file that replaces the system prompt",
    path: true,
  },
  tools: { flag: "--tools <names>", setting: "GAIA_TOOLS", help: "offer only these tools, or none" },
  toolCalls: {
    flag: "--tool-calls <how>",
    setting: "GAIA_TOOL_CALLS",
    help: "native, or schema for a model without tool calls",
  },
  strategy: { flag: "--strategy <name>", setting: "GAIA_STRATEGY", help: "solo, vote or team" },
  votes: { flag: "--votes <n>", setting: "GAIA_VOTES", help: "attempts in a vote (default: 3)" },
  plannerModel: {
    flag: "--planner-model <name>",
    setting: "GAIA_PLANNER_MODEL",
    help: "another model for the team's planner",
  },
  memory: { flag: "--memory <dir>", setting: "GAIA_MEMORY", help: "a folder for the agent's memory", path: true },
  sharedMemory: { flag: "--shared-memory", setting: "GAIA_SHARED_MEMORY", help: "one memory for all conversations" },
  webCache: {
    flag: "--web-cache <dir>",
    setting: "GAIA_WEB_CACHE",
    help: "keep every search and page here",
    path: true,
  },
  webReplay: { flag: "--web-replay", setting: "GAIA_WEB_REPLAY", help: "serve the web only from --web-cache" },
  config: {
    flag: "--config <file>",
    setting: "GAIA_CONFIG",
    help: "a JavaScript module with prompt, tools, mcpServers, scorer or prices",
    path: true,
  },
  prices: {
    flag: "--prices <p,c[,cached]>",
    setting: "GAIA_PRICES",
    help: "dollars per million prompt and completion tokens",
  },
} satisfies Record<string, ExecutorFlag>;

export type ExecutorOptions = { [Name in keyof typeof executorFlags]?: string | number | boolean | string[] };

const entries = Object.entries(executorFlags) as [keyof ExecutorOptions, ExecutorFlag][];

/** The flags that were given, as settings. */
export function settingsOf(options: ExecutorOptions): Record<string, string> {
  const given = entries.filter(([name]) => options[name] !== undefined);
  return Object.fromEntries(
    given.map(([name, { setting, path }]) => {
      const text = String(options[name]) || (name === "tools" ? "none" : "");
      return [setting, path && text ? resolve(text) : text];
    }),
  );
}

/** Flag beats environment. A flag that asks for a model on this machine also beats an endpoint in the environment. */
export function withExecutorOptions(env: Environment, options: ExecutorOptions): Environment {
  const paths = entries.flatMap(([, { setting, path }]) =>
    path && env[setting] ? [[setting, resolve(env[setting])]] : [],
  );
  const wantsLocal = /^(builtin$|hf:)/.test(String(options.model));
  const below = wantsLocal ? { ...env, OPENAI_BASE_URL: undefined } : env;
  return overlay(below, Object.fromEntries(paths), settingsOf(options));
}

/** The flag that sets this setting, or else the setting's own name. */
export function flagFor(setting: string): string {
  return entries.find(([, entry]) => entry.setting === setting)?.[1].flag.split(" ")[0] ?? setting;
}
