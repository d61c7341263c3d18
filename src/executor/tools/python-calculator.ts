import { z } from "zod";
import { defineTool } from "../../contract/tool.js";
import { openCalculator } from "../calculator/calculator.js";
import type { ToolMaker } from "./kit.js";

export const pythonCalculator: ToolMaker = () => {
  const calculator = openCalculator();
  const tool = defineTool({
    name: "python_calculator",
    description: "Evaluate a Python maths expression exactly, such as round(sqrt(2) * 3**4, 2) or sum([4, 9]).",
    input: z.object({
      expression: z.preprocess((given) => (typeof given === "number" ? String(given) : given), z.string()),
    }),
    run: ({ expression }, { signal }) => calculator.calculate(expression, signal),
    example: {
      question: "A crate holds 36 jars. How many jars are in 127 crates?",
      input: { expression: "36 * 127" },
      result: "4572",
      answer: "4572",
    },
  });
  return { tool, close: calculator.close };
};
