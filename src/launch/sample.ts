import type { RunPacer } from "../green/evaluator/pacer.js";

const SAMPLE_SIZE = 6;

/** Runs a few attempts and stops. They are spread evenly, since datasets are often sorted by difficulty. */
export function samplePacer(): RunPacer {
  let started = 0;
  return {
    begin({ positions }): number[] {
      const spread = Array.from({ length: SAMPLE_SIZE }, (_, at) =>
        Math.floor(((at + 0.5) * positions.length) / SAMPLE_SIZE),
      );
      return [...new Set([...spread.flatMap((index) => positions[index] ?? []), ...positions])];
    },
    turn: async () =>
      started++ < SAMPLE_SIZE ? undefined : { cause: "estimate", message: "Stopped after the sample for --estimate." },
  };
}
