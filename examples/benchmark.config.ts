import { defineConfig, extractAnswer } from "gaia-agentbeats";

const sorted = (word: string): string => [...word.toLowerCase()].sort().join("");

export default defineConfig({
  benchmarks: {
    anagrams: {
      load: () => ({
        tasks: ["listen", "rescue", "danger"].map((word) => ({ id: word, question: word, gold: sorted(word) })),
        open: ({ question, gold }) => ({
          question: { text: `Put the letters of "${question}" in another order.` },
          judge({ reply }) {
            const predicted = extractAnswer(reply).toLowerCase();
            return { predicted, correct: predicted !== question && sorted(predicted) === gold };
          },
        }),
      }),
    },
  },
});
