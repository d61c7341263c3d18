import type { BenchmarkDefinition } from "../definition.js";

/** Invented tasks in GAIA's format, with a small web of their own. */
export const practice: BenchmarkDefinition = {
  name: "practice",
  traits: {
    stateful: false,
    rescorable: true,
    submittable: false,
    stepsTitle: "Worked solution",
    notice: "This is the practice set, not GAIA. Its tasks are invented, and its score is not a GAIA score.",
  },
  async load(options) {
    const [{ loadGaia }, { sharePracticeWeb }] = await Promise.all([import("../gaia/index.js"), import("./index.js")]);
    const benchmark = await loadGaia(options);
    const web = await sharePracticeWeb(options.settings);
    const agentSettings = { SEARXNG_URL: web.url, GAIA_SEARCH_PROVIDERS: "searxng", GAIA_ALLOW_HOSTS: web.url };
    return { ...benchmark, agentSettings, close: web.close };
  },
};
