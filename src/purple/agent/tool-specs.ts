import { z } from "zod";
import type { ToolSpec } from "../../core/contract/model.js";
import type { Tool } from "../../core/contract/tool.js";

/** Bounds and patterns are checked here but not sent: they cost tokens, and break llama-server's grammar. */
const UNSENT_KEYWORDS = [
  "pattern",
  "format",
  "minLength",
  "maxLength",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
];

const jsonSchemas = new WeakMap<z.ZodObject, ToolSpec["parameters"]>();

const lists = { full: new WeakMap<object, ToolSpec[]>(), short: new WeakMap<object, ToolSpec[]>() };

/** The tools as a model is shown them. All tasks get the same list, so that its JSON is written once. */
export function specsOf(tools: readonly Tool[], form: "full" | "short" = "full"): ToolSpec[] {
  const specs =
    lists[form].get(tools) ??
    tools.map(({ name, description, input, example, short }) => {
      const shown = form === "short" ? short : undefined;
      return {
        name,
        description: shown?.description ?? description,
        parameters: jsonSchemaOf(shown?.input ?? input),
        example,
      };
    });
  lists[form].set(tools, specs);
  return specs;
}

function jsonSchemaOf(input: z.ZodObject): ToolSpec["parameters"] {
  const known = jsonSchemas.get(input);
  if (known) return known;
  const { $schema: _, ...parameters } = z.toJSONSchema(input, {
    io: "input",
    unrepresentable: "any",
    override: ({ jsonSchema }) => {
      for (const keyword of UNSENT_KEYWORDS) delete jsonSchema[keyword];
    },
  });
  jsonSchemas.set(input, parameters);
  return parameters;
}
