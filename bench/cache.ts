import type { Tokens } from "../src/core/contract/trace.js";
import { readRun } from "../src/green/store/reader.js";
import { readTraces } from "../src/green/store/traces.js";
import { launchPractice } from "./ours.js";
import { percent, type Row } from "./row.js";

export const cache: Row = async (options) => {
  const dir = options.run ?? (options.baseUrl && (await launchPractice(options, options.baseUrl)));
  if (!dir) throw new Error("The cache row needs --base-url of a llama-server, or --run.");
  const run = readRun(dir);
  const total = { steps: 0, cached: 0, possible: 0 };
  for (const trace of readTraces(run)) {
    const latest = new Map<string | undefined, Tokens>();
    for (const event of trace) {
      if (event.type !== "model") continue;
      const before = latest.get(event.member);
      latest.set(event.member, event.tokens);
      if (!before) continue;
      if (event.tokens.cached === null) throw new Error("The endpoint did not report its cached tokens.");
      const possible = mostCached(before, event.tokens);
      total.steps++;
      total.possible += possible;
      total.cached += Math.min(event.tokens.cached, possible);
    }
  }
  if (total.steps === 0) throw new Error(`No task in ${dir} took a second step.`);
  const model = run.environment.agent.profile?.model;
  return [
    {
      measure: `Prompt tokens from the cache after the first step (${model?.name}, ${model?.server})`,
      ours: `${total.cached} in ${total.steps} steps`,
      beside: `the most possible: ${total.possible}`,
      target: "at least 95%",
      result: percent(total.cached / total.possible),
      holds: total.cached >= total.possible * 0.95,
    },
  ];
};

/** All that the server read and wrote in the step before, less the last token written, which it never reads. */
function mostCached(before: Tokens, now: Tokens): number {
  return Math.min((before.prompt ?? 0) + (before.completion ?? 0), now.prompt ?? 0) - 1;
}
