import { createAgent, defineTool, serveSolver, z } from "gaia-agentbeats";

const reverse = defineTool({
  name: "reverse",
  description: "Reverse a text.",
  input: z.object({ text: z.string() }),
  run: ({ text }) => [...text].reverse().join(""),
});

// The endpoint, model and key come from the environment, unless they are given here.
const agent = await createAgent({ tools: ["read_file", "python_calculator", reverse], temperature: 0.2 });
const { url } = await serveSolver(agent, { name: "My agent", port: Number(process.argv[2] ?? 9010) });
console.log(`Listening at ${url}`);
