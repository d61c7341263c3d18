// The tool of the real-sized benchmark. bench/peers/inspect_run.py has its twin.
import { defineTool, z } from "gaia-agentbeats";

const LINE = 'The harbour’s log says: "calm water, light wind", as it did the day before.\n';
const CHARS = 24_000;

export const tools = [
  defineTool({
    name: "read_record",
    description: "Read a record.",
    input: z.object({ key: z.number(), step: z.number() }),
    run({ key, step }) {
      const last = `\nstep ${step} gives key ${(key * 7 + 3) % 1_000_003}.`;
      return `Record ${key}\n${LINE.repeat(CHARS / 70)}`.slice(0, CHARS - last.length) + last;
    },
  }),
];
