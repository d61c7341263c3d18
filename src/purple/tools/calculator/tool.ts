import { z } from "zod";
import { defineTool } from "../../../core/contract/tool.js";
import { attachedFile } from "../attached-file.js";
import type { ToolMaker } from "../kit.js";
import { openCalculator } from "./calculator.js";

export const pythonCalculator: ToolMaker = () => {
  const calculator = openCalculator();
  const tool = defineTool({
    name: "python_calculator",
    repeatable: true,
    description:
      "Evaluate a Python maths expression exactly, with ** and functions such as sqrt, round, sum, factorial, comb and gcd.",
    input: z.object({
      expression: z.preprocess((given) => (typeof given === "number" ? String(given) : given), z.string()),
    }),
    run: ({ expression }, { signal }) => calculator.calculate(expression, signal),
    example: [
      {
        question: `${attachedFile("rain.txt", "May: 61 mm\nJune: 48 mm\nJuly: 37 mm")}\n\nHow many millimetres of rain fell in all?`,
        input: { expression: "61 + 48 + 37" },
        result: "146",
        answer: "146",
      },
      {
        question: "A tank holds 870 litres and is 42% full. How many litres are missing? Round to one decimal place.",
        input: { expression: "round(870 * (1 - 42 / 100), 1)" },
        result: "504.6",
        answer: "504.6",
      },
      {
        question: "A crate holds 36 jars. How many jars are in 127 crates?",
        input: { expression: "36 * 127" },
        result: "4572",
        answer: "4572",
      },
    ],
  });
  return { tool, close: calculator.close };
};
