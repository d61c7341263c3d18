import { parseEvalConfig } from "../../core/contract/request.js";
import { RUN_FORMAT_VERSION, type RunEnvironment, type RunSettings } from "../store/records.js";

/** Limits are zero, since none is known. */
const NO_LIMITS = { num_instances: null, timeout: 0, max_steps: 0, concurrency: 1, max_cost: null };

/** The record of answers that were not produced here. */
export function importedEnvironment(
  known: Partial<Pick<RunEnvironment, "label" | "started_at" | "product" | "machine">> &
    Pick<RunEnvironment, "dataset">,
  settings: Partial<RunSettings> & Pick<RunSettings, "dataset" | "scorer">,
): RunEnvironment {
  return {
    format_version: RUN_FORMAT_VERSION,
    started_at: new Date().toISOString(),
    label: null,
    settings: { ...parseEvalConfig({}).config, ...NO_LIMITS, ...settings },
    product: { version: "", commit: null, dirty: null },
    machine: { cpu: "", cores: 0, memory_gb: 0, os: "", node: "" },
    agent: { kind: "predictions", url: null, settings: {}, card: null, profile: null },
    rerun: null,
    ...known,
  };
}
