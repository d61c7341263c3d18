// Writes assets/models.json from LiteLLM's table, which is in its Python package and at the top of its repository:
//   npm run prices -- path/to/model_prices_and_context_window.json
import { readFileSync, writeFileSync } from "node:fs";
import { type CatalogEntry, HOSTS, MAKERS, type Rate } from "../src/core/model/endpoint/catalog.js";

type Row = Record<string, unknown>;

const FIELDS = {
  prompt: "input_cost_per_token",
  completion: "output_cost_per_token",
  cached: "cache_read_input_token_cost",
  cacheWrite: "cache_creation_input_token_cost",
  longCacheWrite: "cache_creation_input_token_cost_above_1hr",
};
const MODES = ["chat", "responses", "embedding", "audio_transcription"];

const numberOf = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);

function perMillion(value: unknown): number | undefined {
  return typeof value === "number" ? Number((value * 1e6).toPrecision(8)) : undefined;
}

function rateOf(row: Row, suffix: string): Rate | undefined {
  const prices = Object.entries(FIELDS).flatMap(([name, field]) => {
    const dollars = perMillion(row[field + suffix]);
    return dollars === undefined ? [] : [[name, dollars]];
  });
  const rate = Object.fromEntries(prices);
  // The table has 0 for some models whose price it does not know.
  return rate.prompt ? { completion: 0, ...rate } : undefined;
}

function ratesOf(row: Row): Rate[] {
  const ranges = ((row.tiered_pricing ?? []) as Row[]).flatMap((part) => {
    const rate = rateOf(part, "");
    return rate ? [{ ...rate, above: (part.range as number[] | undefined)?.[0] || undefined }] : [];
  });
  const named = Object.keys(row).flatMap((field) => {
    const [found, suffix = "", thousands, tier] =
      /^input_cost_per_token((?:_above_(\d+)k_tokens)?(?:_(flex|priority|ultrafast))?)$/.exec(field) ?? [];
    const rate = found && rateOf(row, suffix);
    return rate ? [{ ...rate, tier, above: thousands ? Number(thousands) * 1000 : undefined }] : [];
  });
  return (ranges.length > 0 ? ranges : named).sort((a, b) => (a.above ?? 0) - (b.above ?? 0));
}

function entryOf(row: Row): CatalogEntry {
  const isAudio = row.mode === "audio_transcription";
  return {
    window: isAudio ? undefined : numberOf(row.max_input_tokens),
    rates: ratesOf(isAudio ? { ...row, [FIELDS.prompt]: row.input_cost_per_audio_token ?? row[FIELDS.prompt] } : row),
    // Anthropic has one price for all its models, which the table gives only for some.
    search:
      numberOf((row.search_context_cost_per_query as Row | undefined)?.search_context_size_medium) ??
      (row.litellm_provider === "anthropic" ? 0.01 : undefined),
    audio: !isAudio && row.litellm_provider === "gemini" ? perMillion(row.input_cost_per_audio_token) : undefined,
    second: isAudio && !row[FIELDS.completion] ? numberOf(row.input_cost_per_second) : undefined,
    multipliers:
      row.litellm_provider === "anthropic" ? (row.provider_specific_entry as Record<string, number>) : undefined,
  };
}

const table: Record<string, Row> = JSON.parse(readFileSync(process.argv[2] ?? "", "utf8"));
const entries = Object.entries(table).flatMap(([name, row]): [string, CatalogEntry][] => {
  const provider = String(row.litellm_provider);
  if (![...MAKERS, ...Object.values(HOSTS)].includes(provider) || !MODES.includes(String(row.mode))) return [];
  return [[(name.startsWith(`${provider}/`) ? name : `${provider}/${name}`).toLowerCase(), entryOf(row)]];
});
const lines = [...new Map(entries)].map(([name, entry]) => `${JSON.stringify(name)}:${JSON.stringify(entry)}`).sort();
writeFileSync("assets/models.json", `{\n${lines.join(",\n")}\n}\n`);
