import { z } from "zod";

type Schema = Record<string, unknown>;

/** No pattern, format or length: llama-server refuses a whole request over one. The MCP server still checks them. */
const KEPT_KEYWORDS = ["type", "description", "enum", "const", "default", "required"];
const MAX_REFERENCE_DEPTH = 3;

const scalars: Record<string, z.ZodType> = {
  string: z.string(),
  number: z.number(),
  integer: z.number(),
  boolean: z.boolean(),
};

/** A zod object whose JSON Schema shows the server's own. It checks only the top level, and passes the rest on. */
export function inputFrom(schema: Schema): z.ZodObject {
  const { properties, required } = simplify(schema, schema, 0);
  const shape = Object.entries(asSchema(properties)).map(([name, value]) => {
    const property = asSchema(value);
    const field = typeOf(property).meta(property);
    return [name, Array.isArray(required) && required.includes(name) ? field : field.optional()];
  });
  // An open-ended server takes keys that it does not list.
  return (schema.additionalProperties ? z.looseObject : z.object)(Object.fromEntries(shape));
}

function typeOf({ type }: Schema): z.ZodType {
  if (type === "array") return z.array(z.unknown());
  return (typeof type === "string" && scalars[type]) || z.unknown();
}

/** References are written out, and a recursive one ends as "anything". */
function simplify(value: unknown, root: Schema, depth: number): Schema {
  const { $ref, allOf, ...schema } = asSchema(value);
  const inner = (part: unknown): Schema => simplify(part, root, depth);
  const simple: Schema = Object.fromEntries(Object.entries(schema).filter(([key]) => KEPT_KEYWORDS.includes(key)));
  const choices = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(choices)) simple.anyOf = choices.map(inner);
  // OpenAI refuses an array without `items`.
  if (schema.type === "array" || schema.items) simple.items = inner(schema.items);
  if (schema.additionalProperties) simple.additionalProperties = inner(schema.additionalProperties);
  if (schema.properties) {
    const properties = Object.entries(asSchema(schema.properties)).map(([name, part]) => [name, inner(part)]);
    simple.properties = Object.fromEntries(properties);
  }
  const bases = Array.isArray(allOf) ? allOf.map(inner) : [];
  if (typeof $ref === "string" && depth < MAX_REFERENCE_DEPTH)
    bases.push(simplify(lookUp($ref, root), root, depth + 1));
  return bases.reduce((merged, base) => merge(base, merged), simple);
}

function merge(base: Schema, over: Schema): Schema {
  const merged = { ...base, ...over };
  if (base.properties) merged.properties = { ...asSchema(base.properties), ...asSchema(over.properties) };
  if (base.required && over.required) merged.required = [...new Set([base.required, over.required].flat())];
  return merged;
}

function lookUp(reference: string, root: Schema): unknown {
  const [start, ...path] = reference.split("/");
  const follow = (node: unknown, step: string): unknown => asSchema(node)[step.replace(/~1/g, "/").replace(/~0/g, "~")];
  return start === "#" ? path.reduce(follow, root) : undefined;
}

function asSchema(value: unknown): Schema {
  return typeof value === "object" && value !== null ? (value as Schema) : {};
}
