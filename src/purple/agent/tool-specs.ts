import { z } from "zod";
import type { ToolSpec } from "../../core/contract/model.js";
import type { Tool } from "../../core/contract/tool.js";
import { oncePerObject } from "../../core/model/adapters/encode.js";

/** Bounds and patterns are checked here but not sent: they cost tokens, and break llama-server's grammar. */
const UNSENT_KEYWORD = /^(pattern|format|(min|max)Length|(exclusive)?(minimum|maximum))$/i;

const jsonSchemaOf = oncePerObject((input: z.ZodObject): ToolSpec["parameters"] => {
  const { $schema: _, ...parameters } = z.toJSONSchema(input, {
    io: "input",
    unrepresentable: "any",
    override: ({ jsonSchema }) => {
      for (const keyword of Object.keys(jsonSchema)) if (UNSENT_KEYWORD.test(keyword)) delete jsonSchema[keyword];
    },
  });
  return parameters;
});

const lists = {
  full: oncePerObject((tools: readonly Tool[]) => tools.map((tool) => specOf(tool))),
  short: oncePerObject((tools: readonly Tool[]) => tools.map((tool) => specOf(tool, tool.short))),
};

/** The tools as a model is shown them. All tasks get the same list, so that its JSON is written once. */
export function specsOf(tools: readonly Tool[], form: keyof typeof lists = "full"): ToolSpec[] {
  return lists[form](tools);
}

function specOf({ name, description, input, example }: Tool, shown?: Tool["short"]): ToolSpec {
  const parameters = jsonSchemaOf(shown?.input ?? input);
  return { name, description: shown?.description ?? description, parameters, example };
}
