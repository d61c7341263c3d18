import { z } from "zod";
import { RequestError } from "./request.js";

const length = z.int().min(0).optional();
const schemaObject = z.object({
  $ref: z.string().optional(),
  const: z.unknown().optional(),
  enum: z.array(z.unknown()).min(1).optional(),
  oneOf: z.array(z.unknown()).min(1).optional(),
  anyOf: z.array(z.unknown()).min(1).optional(),
  allOf: z.array(z.unknown()).length(1).optional(),
  type: z.union([z.string().transform((type) => [type]), z.array(z.string()).min(1)]).optional(),
  properties: z.record(z.string(), z.unknown()).optional(),
  required: z.array(z.string()).default([]),
  additionalProperties: z.unknown().optional(),
  items: z.unknown().optional(),
  prefixItems: z.array(z.unknown()).optional(),
  minItems: length,
  maxItems: length,
  minLength: length,
  maxLength: length,
});
type Schema = z.infer<typeof schemaObject>;

type RuleFor = (schema: unknown) => string;

const commonRules = String.raw`
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
string ::= "\"" char* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,19})
number ::= integer ("." [0-9]{1,20})? ([eE] [-+]? [0-9]{1,3})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" (value ("," value)*)? "]"
object ::= "{" (string ":" value ("," string ":" value)*)? "}"
value ::= string | number | boolean | null | array | object
`;

/** llama.cpp spells each repetition out, and refuses a grammar with thousands. */
const MAX_REPETITION = 500;
const MAX_RULES = 2000;

/**
 * A GBNF grammar for the JSON that fits a schema, spelled as `JSON.stringify` does: one line, no spaces, properties in
 * the schema's order. node-llama-cpp's own grammar makes every property required and lets the model indent.
 */
export function grammarFor(root: unknown): string {
  const names = new Map<unknown, string>();
  const rules: string[] = [];
  const ruleFor: RuleFor = (schema) => {
    if (schema === undefined || schema === true) return "value";
    const known = names.get(schema);
    if (known) return known;
    if (names.size >= MAX_RULES) throw badSchema(`it has more than ${MAX_RULES} parts`);
    const name = `part${names.size}`;
    names.set(schema, name);
    const parsed = parseSchema(schema);
    rules.push(`${name} ::= ${parsed.$ref ? ruleFor(lookUp(root, parsed.$ref)) : expression(parsed, ruleFor)}`);
    return name;
  };
  return [`root ::= ${ruleFor(root)}`, ...rules, commonRules].join("\n");
}

export function badSchema(reason: string): RequestError {
  return new RequestError(`The schema in response_format cannot be used: ${reason}.`);
}

function parseSchema(schema: unknown): Schema {
  const { data, error } = schemaObject.safeParse(schema);
  if (!error) return data;
  throw badSchema([...(error.issues[0]?.path ?? []), error.issues[0]?.message].join(": "));
}

function lookUp(root: unknown, ref: string): unknown {
  const [start, ...keys] = ref.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const found = keys.reduce<unknown>((node, key) => Object(node)[key], root);
  if (start !== "#" || found === undefined) throw badSchema(`$ref ${ref} is not within it`);
  return found;
}

function expression(schema: Schema, ruleFor: RuleFor): string {
  if (schema.const !== undefined) return literal(schema.const);
  if (schema.enum) return schema.enum.map(literal).join(" | ");
  const choices = schema.oneOf ?? schema.anyOf ?? schema.allOf;
  if (choices) return choices.map((choice) => ruleFor(choice)).join(" | ");
  const types = schema.type ?? (schema.properties ? ["object"] : schema.items ? ["array"] : undefined);
  return types?.map((type) => ofType(type, schema, ruleFor)).join(" | ") ?? "value";
}

function ofType(type: string, schema: Schema, ruleFor: RuleFor): string {
  if (type === "object") return `"{" ${members(schema, ruleFor)} "}"`;
  if (type === "array") return `"[" ${items(schema, ruleFor)} "]"`;
  if (type === "string") return String.raw`"\"" char${times(schema.minLength, schema.maxLength)} "\""`;
  if (["integer", "number", "boolean", "null"].includes(type)) return type;
  throw badSchema(`${JSON.stringify(type)} is not a type`);
}

function members({ properties = {}, required, additionalProperties }: Schema, ruleFor: RuleFor): string {
  const fields = Object.entries(properties).map(([key, value]) => ({
    pair: `${literal(key)} ":" ${ruleFor(value)}`,
    needed: required.includes(key),
  }));
  if (fields.length === 0) {
    return additionalProperties === false ? "" : list(`string ":" ${ruleFor(additionalProperties)}`);
  }
  // The first member takes no comma, and may be any up to the first required one.
  const firstNeeded = fields.findIndex(({ needed }) => needed);
  const later = fields.map(({ pair, needed }) => `("," ${pair})${needed ? "" : "?"}`);
  const starts = firstNeeded < 0 ? fields : fields.slice(0, firstNeeded + 1);
  const choices = starts.map(({ pair }, at) => [pair, ...later.slice(at + 1)].join(" "));
  return `(${choices.join(" | ")})${firstNeeded < 0 ? "?" : ""}`;
}

function items(schema: Schema, ruleFor: RuleFor): string {
  const tuple = schema.prefixItems ?? (Array.isArray(schema.items) ? schema.items : undefined);
  if (tuple) return tuple.map((item) => ruleFor(item)).join(' "," ');
  return schema.maxItems === 0 ? "" : list(ruleFor(schema.items), schema.minItems, schema.maxItems);
}

function list(item: string, min = 0, max = Infinity): string {
  return `(${item} ("," ${item})${times(Math.max(0, min - 1), max - 1)})${min === 0 ? "?" : ""}`;
}

function times(min = 0, max = Infinity): string {
  if (min > max) throw badSchema("a minimum is above its maximum");
  return `{${Math.min(min, MAX_REPETITION)},${max > MAX_REPETITION ? "" : max}}`;
}

/** GBNF quotes and escapes as JSON does. */
function literal(value: unknown): string {
  return JSON.stringify(JSON.stringify(value));
}
