import { memory } from "../../../../src/purple/tools/memory/tool.js";
import { tempFolder } from "../../../support/files.js";
import { purpleOf } from "../../../support/settings.js";
import { modelInfo, toolContext } from "../../../support/tools.js";

/** The tool as one question sees it. It is shared and in a new folder unless `settings` say otherwise. */
export async function startMemory(settings = {}, options = {}) {
  const env = { GAIA_MEMORY: tempFolder(), GAIA_SHARED_MEMORY: "1", ...settings };
  const { tool, facts } = await memory({ settings: purpleOf(env), model: modelInfo });
  const context = await toolContext(options);
  const act = (action) => (text, key) => tool.run({ action, text, key }, context);
  const brief = (text) => tool.brief({ ...context, question: { ...context.question, text } });
  return { env, tool, facts, context, brief, save: act("save"), recall: act("recall"), forget: act("forget") };
}
