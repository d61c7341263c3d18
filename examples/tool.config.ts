import { defineConfig, defineTool, z } from "gaia-agentbeats";

const countLetters = defineTool({
  name: "count_letters",
  description: "Count the letters in a text.",
  input: z.object({ text: z.string() }),
  run: ({ text }) => String(text.match(/\p{L}/gu)?.length ?? 0),
});

export default defineConfig({
  tools: [countLetters],
  prompt: (ours) => `${ours}\nNever count letters yourself.`,
});
