import { defineConfig } from "gaia-agentbeats";

export default defineConfig({
  strategies: {
    // Two attempts run at once, and a third settles a disagreement.
    async twice(question, { attempt }) {
      const [a, b] = await Promise.all([attempt(question), attempt(question)]);
      if (a.answer === b.answer) return a.reply;
      const text = `${question.text}\n\nOne answer is "${a.answer}", another "${b.answer}". Find out which is right.`;
      return attempt({ ...question, text }, { name: "referee", prompt: (ours) => `${ours}\nDoubt both answers.` });
    },
  },
});
