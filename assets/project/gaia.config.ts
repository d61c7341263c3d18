import { defineConfig } from "gaia-agentbeats";

export default defineConfig({
  strategies: {
    // A second attempt checks the first one's answer.
    async checked(question, { attempt }) {
      const { answer } = await attempt(question, { name: "solver" });
      const text = `${question.text}\n\nA colleague answered "${answer}". Check that, and give the right answer.`;
      const { reply } = await attempt({ ...question, text }, { name: "checker" });
      return reply;
    },
  },
});
