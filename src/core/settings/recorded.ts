import type { Environment } from "./environment.js";
import { publicUrl } from "./secrets.js";
import { rows } from "./table/index.js";

/** The variables that a run records: those that can change a score. */
export const recordedVariables = rows.flatMap(([, { variable, recorded }]) => (recorded ? [variable] : []));

/** Those among them that a resume refuses to see changed. */
export const requiredVariables = rows.flatMap(([, row]) => (row.recorded === "require" ? [row.variable] : []));

/** Those that the evaluator reads, which hold whatever the agent is. */
export const evaluatorVariables = rows.flatMap(([, row]) =>
  row.recorded && row.owner !== "purple" ? [row.variable] : [],
);

/** What a run records, so that it can start the same executor again. The built-in model goes by its resolved name. */
export function settingsToStore(env: Environment): Record<string, string> {
  const entries = recordedVariables.flatMap((name) => {
    const value = env[name];
    if (value === undefined || (name === "OPENAI_MODEL" && value === "builtin")) return [];
    return [[name, name.endsWith("_BASE_URL") && URL.canParse(value) ? publicUrl(value) : value]];
  });
  return Object.fromEntries(entries);
}
