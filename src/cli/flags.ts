import { type Command, Option } from "commander";
import { parseLevel } from "../core/contract/benchmark.js";
import { UsageError } from "../core/contract/errors.js";
import { defaults, ranges, scorerNames } from "../core/contract/request.js";
import { PORTS, parseNumber, parseUrl, type Range } from "../core/settings/values.js";
import { benchmarks } from "../green/benchmarks/index.js";
import type { LaunchOptions } from "../launch/options.js";

/** The flags that several commands share, so that each has one name and one meaning. */
export const flag = {
  dataset: (): Option =>
    new Option(
      "--dataset <name|path>",
      `${benchmarks.map(({ name }) => name).join(", ")}, a benchmark of --config, hf:OWNER/REPO, or your own CSV, TSV, xlsx, JSON, JSONL or Parquet file`,
    ),
  split: (): Option =>
    choiceOption("--split <split>", "which part of the dataset (default: validation)", ["validation", "test"]),
  level: (): Option => new Option("--level <level>", "1, 2, 3 or all").argParser((text) => parseLevel(text) ?? "all"),
  taskIds: (): Option => new Option("--task-ids <ids>", "positions from 0 (0,1,5-9), task ids or their prefixes"),
  scorer: (): Option => choiceOption("--scorer <scorer>", "how answers are compared (default: official)", scorerNames),
  label: (): Option => new Option("--label <text>", "a name for the run in reports and comparisons"),
  json: (): Option => new Option("--json", "print one JSON value on stdout"),
  markdown: (): Option => new Option("--markdown", "print a write-up to publish").conflicts("json"),
  concurrency: (what = "tasks"): Option => {
    const help = `${what} at once (default: the endpoint's slots, else ${defaults.concurrency})`;
    return numberOption("--concurrency <n>", help, ranges.concurrency);
  },
  host: (): Option => new Option("--host <host>", "address to listen on").default("127.0.0.1"),
  port: (port: number): Option =>
    numberOption("--port <port>", "port to listen on; 0 takes a free one", PORTS).default(port),
};

/** The flags of every command that serves an agent. */
export function addListenFlags(command: Command, port: number): Command {
  const cardUrl = new Option("--card-url <url>", "the URL on the agent's card (default: the request's Host)");
  return command
    .addOption(flag.host())
    .addOption(flag.port(port))
    .addOption(cardUrl.argParser((text) => parseUrl("--card-url", text)));
}

/** Collects the values of a flag that may be given several times. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** What some of the shared flags give, with `--json`. */
export type SharedFlags<Names extends keyof LaunchOptions> = Pick<LaunchOptions, Names> & { json?: boolean };

export function numberOption(flags: string, description: string, range: Range): Option {
  const option = new Option(flags, description);
  return option.argParser((text) => parseNumber(`--${option.name()}`, text, range));
}

export function choiceOption(flags: string, description: string, choices: readonly string[]): Option {
  const option = new Option(flags, description).choices(choices);
  return option.argParser((text) => {
    if (choices.includes(text.toLowerCase())) return text.toLowerCase();
    throw new UsageError(`--${option.name()} must be one of ${choices.join(", ")}, not "${text}".`);
  });
}
