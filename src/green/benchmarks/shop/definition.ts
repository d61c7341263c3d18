import { UsageError } from "../../../core/contract/errors.js";
import { type BenchmarkDefinition, onSitePort } from "../definition.js";

export const shop: BenchmarkDefinition = {
  name: "shop",
  traits: { stateful: true, rescorable: false, submittable: false, stepsTitle: "Worked solution" },
  recognizes: async (path) => (await import("./sources.js")).isShopDataset(path),
  async load({ dataset, split, level, settings }) {
    if (split === "test") throw new UsageError("The shop has no test split.");
    const { loadShop } = await import("./index.js");
    const path = dataset === "shop" ? undefined : dataset;
    const loaded = await onSitePort(settings, (port) => loadShop({ path, level, port }));
    return { ...loaded, agentSettings: { GAIA_ALLOW_HOSTS: loaded.origin } };
  },
};
