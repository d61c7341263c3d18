import { readFileSync } from "node:fs";
import { type BilledExtras, costOf, type Prices } from "../../contract/prices.js";
import type { Tokens } from "../../contract/trace.js";
import { packagePath } from "../../process/package.js";

/** The prices of one service tier, for prompts of more than `above` tokens. */
export interface Rate extends Prices {
  tier?: string;
  above?: number;
  longCacheWrite?: number;
}

/** One model of `assets/models.json`, which `npm run prices` makes from LiteLLM's table. */
export interface CatalogEntry {
  window?: number;
  rates?: Rate[];
  /** US dollars for a hosted search, and for a second of audio. */
  search?: number;
  second?: number;
  /** Dollars per million tokens of sound in a prompt, where that is dearer than text. */
  audio?: number;
  multipliers?: Record<string, number>;
}

/** Their names mean the same model, at the same price, on any gateway. */
export const MAKERS = ["openai", "anthropic", "gemini", "xai", "deepseek", "mistral"];

/** Other providers, by a word of their host's name. */
export const HOSTS: Record<string, string> = {
  azure: "azure",
  openrouter: "openrouter",
  groq: "groq",
  together: "together_ai",
  fireworks: "fireworks_ai",
  deepinfra: "deepinfra",
  cerebras: "cerebras",
  sambanova: "sambanova",
  nebius: "nebius",
  novita: "novita",
  moonshot: "moonshot",
  aliyuncs: "dashscope",
  perplexity: "perplexity",
  minimax: "minimax",
  z: "zai",
};

const USUAL_TIERS = ["auto", "default", "standard", "on_demand"];

let table: Map<string, CatalogEntry> | undefined;

function models(): Map<string, CatalogEntry> {
  table ??= new Map(Object.entries(JSON.parse(readFileSync(packagePath("assets/models.json"), "utf8"))));
  return table;
}

/** A gateway names a model after its provider, as in `anthropic/claude-sonnet-4.5` or `models/gemini-2.5-pro`. */
function bareName(name: string): string {
  const bare = name.slice(name.lastIndexOf("/") + 1).toLowerCase();
  return bare.startsWith("claude") ? bare.replaceAll(".", "-") : bare;
}

export function lookUpModel(name: string, baseUrl: string): CatalogEntry | undefined {
  const words = new URL(baseUrl).hostname.split(".");
  const host = Object.entries(HOSTS).find(([word]) => words.includes(word))?.[1];
  const names = [bareName(name), bareName(name).replace(/-(\d{8}|\d{4}-\d\d-\d\d)$/, "")];
  const keys = [`${host}/${name}`, name, ...names.flatMap((bare) => MAKERS.map((maker) => `${maker}/${bare}`))];
  return keys.map((key) => models().get(key.toLowerCase())).find(Boolean);
}

/** The nearest earlier model of an unknown one's family, which tells its likely window and never its price. */
export function nearestRelative(name: string): CatalogEntry | undefined {
  const own = lineageOf(bareName(name));
  if (!/^((gpt|gemini|grok)-\d|claude-)/.test(bareName(name))) return undefined;
  const all = [...models()]
    .filter(([key, { window, rates }]) => window && rates?.[0]?.completion && MAKERS.includes(key.split("/")[0] ?? ""))
    .map(([key, entry]) => ({ ...lineageOf(bareName(key)), entry }))
    .filter(({ words, version }) => words[0] === own.words[0] && version > 0)
    .sort((a, b) => b.version - a.version);
  const family = all.filter(({ words }) => words.slice(0, 2).join() === own.words.slice(0, 2).join());
  const relatives = family.length > 0 && own.words.length > 1 ? family : all;
  return (relatives.find(({ version }) => version <= own.version) ?? relatives.at(-1))?.entry;
}

function lineageOf(name: string): { words: string[]; version: number } {
  const [major = 0, minor = 0] = (name.match(/(?<!\d)\d\d?(?!\d)/g) ?? []).map(Number);
  return { words: name.match(/[a-z]{2,}/g) ?? [], version: major + minor / 100 };
}

/** The size of a prompt above which the model's prices rise. */
export function priceTierOf(entry: CatalogEntry | undefined): number | undefined {
  const sizes = entry?.rates?.flatMap(({ above }) => above ?? []) ?? [];
  return sizes.length > 0 ? Math.min(...sizes) : undefined;
}

/** US dollars. Null when the catalogue has no price for some part of what was used. */
export function catalogCost(entry: CatalogEntry, tokens: Tokens, extras: BilledExtras): number | null {
  const { serviceTier, longCacheWrite, searches, audioSeconds, audioTokens, options = [] } = extras;
  if (audioSeconds !== undefined && entry.second !== undefined) return audioSeconds * entry.second;
  const wanted = serviceTier && !USUAL_TIERS.includes(serviceTier) ? serviceTier : undefined;
  const size = entry.rates?.findLast(({ tier, above = -1 }) => !tier && (tokens.prompt ?? 0) > above)?.above;
  const rate = entry.rates?.find(({ tier, above }) => tier === wanted && above === size);
  const cost = costOf(tokens, rate);
  if (!rate || cost === null) return null;
  if ((searches && entry.search === undefined) || (longCacheWrite && rate.longCacheWrite === undefined)) return null;
  const dearerWrites = ((longCacheWrite ?? 0) * ((rate.longCacheWrite ?? 0) - (rate.cacheWrite ?? rate.prompt))) / 1e6;
  const multiplier = options.reduce((product, option) => product * (entry.multipliers?.[option ?? ""] ?? 1), 1);
  const dearerAudio = ((audioTokens ?? 0) * Math.max((entry.audio ?? 0) - rate.prompt, 0)) / 1e6;
  return (cost + dearerWrites + dearerAudio) * multiplier + (searches ?? 0) * (entry.search ?? 0);
}
