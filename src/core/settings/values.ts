import { z } from "zod";
import { UsageError } from "../contract/errors.js";
import type { Prices } from "../contract/prices.js";
import { parseJson, strictJson } from "../text/json.js";

/** Reads a setting's text. Its error messages follow the name of the flag or variable: "must be …". */
export type ValueType<T> = z.ZodType<T, string>;

export interface Range {
  min?: number;
  max?: number;
  whole?: boolean;
}

export const PORTS: Range = { min: 0, max: 65_535, whole: true };

export const text = z.string().trim();

/** `read` gives undefined for text that it refuses. */
export function valueType<T>(read: (given: string) => T | undefined, problem: (given: string) => string): ValueType<T> {
  return text.transform((given, context) => {
    const value = read(given);
    if (value === undefined) context.addIssue({ code: "custom", message: problem(given) });
    return value ?? z.NEVER;
  });
}

export function number({ min = -Infinity, max = Infinity, whole }: Range): ValueType<number> {
  const bounds = max < Infinity ? ` from ${min} to ${max}` : min > -Infinity ? ` of at least ${min}` : "";
  return valueType(
    (given) => {
      const value = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(given) ? Number(given) : Number.NaN;
      const fits = Number.isFinite(value) && value >= min && value <= max && (!whole || Number.isInteger(value));
      return fits ? value : undefined;
    },
    (given) => `must be a ${whole ? "whole " : ""}number${bounds}, not "${given}".`,
  );
}

export function choice<const T extends string>(choices: readonly T[]): ValueType<T> {
  return valueType(
    (given) => choices.find((candidate) => candidate === given.toLowerCase()),
    (given) => `must be one of ${choices.join(", ")}, not "${given}".`,
  );
}

const ON = ["1", "true", "yes", "on"];
export const onOff = choice([...ON, "0", "false", "no", "off"]).transform((word) => ON.includes(word));

export const list = text.transform((given) => given.split(/[,\s]+/).filter(Boolean));

/** Without a trailing slash. The message leaves the value out, since a URL can hold a password. */
export const url = valueType(
  (given) => (/^https?:\/\//i.test(given) && URL.canParse(given) ? given.replace(/\/+$/, "") : undefined),
  () => "must be a URL that starts with http:// or https://.",
);

export const redisUrl = text.refine(
  (given) => /^rediss?:\/\/[^/]/.test(given) && URL.canParse(given),
  "must be a URL that starts with redis:// or rediss://.",
);

/** Checked here because an HTTP client's error for a bad header quotes its value, which may be a key. */
export const headerValue = text.regex(/^[ -~]*$/, "must be one line of ASCII. Paste it again.");

export const jsonObject = valueType(
  (given) => parseJson(z.record(z.string(), z.unknown()), given),
  () => 'must be a JSON object, such as {"name": "value"}.',
);

const headersSchema = z.record(z.string().regex(/^[\w-]+$/), z.union([headerValue, z.number().transform(String)]));

export const headers = valueType(
  (given) => {
    const pairs = given.split(/\r?\n|\\n/).map((line) => /^\s*([^:=]*?)\s*[:=](.*)/.exec(line)?.slice(1) ?? [line]);
    return headersSchema.safeParse(strictJson(given) ?? Object.fromEntries(pairs)).data;
  },
  () => 'must be a JSON object of headers, such as {"X-Team": "blue"}, or lines of the form Name: value.',
);

export const prices = list.pipe(z.array(number({ min: 0 }))).transform((given, context): Prices => {
  const [prompt, completion, cached] = given;
  if (prompt !== undefined && completion !== undefined && given.length <= 3) return { prompt, completion, cached };
  context.addIssue({ code: "custom", message: "must be PROMPT,COMPLETION[,CACHED] in dollars per million tokens." });
  return z.NEVER;
});

/** `NAME=PRICES;NAME=PRICES` */
export const pricesByModel = text
  .transform((given) => given.split(";").map((pair) => pair.trim().split(/=(?=[^=]*$)/)))
  .transform((pairs) => Object.fromEntries(pairs.map(([name, value = ""]) => [name, value])))
  .pipe(z.record(z.string(), prices));

/** `name` is the flag or variable that the user wrote. */
export function parseValue<T>(name: string, type: ValueType<T>, given: string): T {
  const parsed = type.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new UsageError(`${name} ${parsed.error.issues[0]?.message}`);
}

export function parseNumber(name: string, given: string, range: Range): number {
  return parseValue(name, number(range), given);
}

export function parseUrl(name: string, given: string): string {
  return parseValue(name, url, given);
}
