import type { BenchmarkDefinition } from "../definition.js";

export const gaia: BenchmarkDefinition = {
  name: "gaia",
  traits: { stateful: false, rescorable: true, submittable: true, stepsTitle: "Annotators' steps" },
  load: async (options) => (await import("./index.js")).loadGaia(options),
};
