import type { Command } from "commander";
import Papa from "papaparse";
import { UsageError } from "../core/contract/errors.js";
import type { Factor } from "../launch/sweep/grid.js";

/** Cells are paired by task and repeat, so these must be the same in all. The others belong to the sweep itself. */
const FIXED = [
  ..."dataset columns split level task-ids sample audit repeat allow env unconfined".split(" "),
  ..."max-cost out label resume retry-errors vary json markdown".split(" "),
];

/** Reads each `--vary FLAG=A,B` with that flag's own parser. */
export function parseFactors(given: readonly string[], command: Command): Factor[] {
  const factors = given.map((text) => parseFactor(text, command));
  const twice = factors.find(({ flag }, at) => factors.findIndex((other) => other.flag === flag) < at);
  if (twice) throw new UsageError(`--vary names ${twice.flag} twice. List all its values in one.`);
  return factors;
}

function parseFactor(text: string, command: Command): Factor {
  const [, flag, list = ""] = /^\s*-*([a-z-]+)\s*=(.*)$/is.exec(text) ?? [];
  if (!flag) throw new UsageError("--vary takes FLAG=A,B, as in --vary model=a,b.");
  const option = command.options.find((each) => each.name() === flag.toLowerCase());
  if (!option) throw new UsageError(`--vary: there is no flag --${flag}. \`gaia sweep --help\` lists them.`);
  const [name, key] = [option.name(), option.attributeName()];
  if (FIXED.includes(name)) throw new UsageError(`--${name} cannot be varied: all cells share it.`);
  if (command.getOptionValue(key) !== undefined)
    throw new UsageError(`--${name} is both given and varied. Leave one of the two out.`);
  const { data, errors } = Papa.parse<string[]>(list, { delimiter: ",", newline: "\n" });
  const typed = data.flat().map((value) => value.trim());
  if (errors.length > 0) throw new UsageError(`--vary ${name}: a quote is not closed properly.`);
  if (typed.length < 2 || new Set(typed).size < typed.length)
    throw new UsageError(`--vary ${name} needs two or more different values, with commas between them.`);
  const parsed = (value: string): unknown => (option.parseArg ? option.parseArg(value, undefined) : value);
  return {
    flag: name,
    values: typed.map((value) => ({ typed: value, options: value ? { [key]: parsed(value) } : {} })),
  };
}
