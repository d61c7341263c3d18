import { basename, resolve } from "node:path";
import type { ListenOptions } from "../../core/a2a/server.js";
import type { AgentProfile, Facts, ModelInfo } from "../../core/contract/profile.js";
import type { Solver } from "../../core/contract/solver.js";
import { createLog } from "../../core/log.js";
import type { Cleanup } from "../../core/process/cleanup.js";
import { packageVersion } from "../../core/process/package.js";
import { getReaper } from "../../core/process/reaper.js";
import { type Confinement, confine, UNCONFINED } from "../../core/sandbox/command.js";
import { loadConfigModule } from "../../core/settings/module.js";
import { redactDeep, redactor } from "../../core/settings/secrets.js";
import { type PurpleSettings, withSecrets } from "../../core/settings/settings.js";
import { servePurple } from "../service/service.js";
import { openToolbox } from "../tools/toolbox.js";
import { filesHash, type WrappedCommand, withoutKey } from "./command.js";
import type { Meter } from "./meter/meter.js";
import { type Setup, solve } from "./solver.js";
import { freezeTemplate, takePlaceholderFiles } from "./template.js";

interface WrapOptions extends ListenOptions {
  settings: PurpleSettings;
  confinement: Confinement;
  meter?: Meter | undefined;
  /** What the operator says of the command's model, and of how many tasks it can take at once. */
  model?: string | undefined;
  concurrency?: number | undefined;
  facts?: Facts;
}

interface WrappedAgent {
  solver: Solver;
  profile: AgentProfile;
  card: { name: string; description: string; version: string };
}

const UNKNOWN_MODEL: ModelInfo = {
  ...{ name: "unknown", server: "other", build: null, window: 128_000, slots: null },
  ...{ vision: false, tool_calls: "native", sampling: {} },
};

/** Refuses where the command cannot be confined, so call it before a model is loaded. */
export async function confinementOf(command: WrappedCommand, settings: PurpleSettings): Promise<Confinement> {
  return command.agent.unconfined ? UNCONFINED : confine(command, { allowed: command.readable }, settings);
}

export async function serveCommand(command: WrappedCommand, options: WrapOptions, cleanup: Cleanup): Promise<string> {
  const { solver, profile, card } = await wrapCommand(command, options, cleanup);
  const settings = withSecrets(options.settings, command.host.secrets);
  const log = createLog("wrap", settings);
  const { url } = cleanup.add(
    await servePurple(solver, { ...options, settings, log, card, profile: async () => profile }),
  );
  log.info({ agent: profile.facts }, `${card.name} is listening at ${url}`);
  return url;
}

/** A command-line agent as a Solver. With a meter, its calls to the model go through that. */
export async function wrapCommand(
  given: WrappedCommand,
  options: WrapOptions,
  cleanup: Cleanup,
): Promise<WrappedAgent> {
  const { confinement, meter, model, concurrency } = options;
  const settings = withSecrets(options.settings, given.host.secrets);
  const { stateTemplate, folder } = given.agent;
  const command = meter?.secret ? withoutKey(given, meter.secret) : given;
  // The reaper is started now, so that no task's clock pays for it.
  const [command_files] = await Promise.all([filesHash(command), getReaper()]);
  const setup: Setup = { command, confinement, meter, placeholderFiles: [] };
  const facts: Facts = { ...command.facts, ...(command_files && { command_files }), ...meter?.facts, ...options.facts };
  if (model && !meter) facts.model = model;
  if (concurrency) facts.slots = concurrency;
  if (stateTemplate !== undefined) {
    setup.template = await cleanup.scratchFolder("template");
    facts.state_template = await freezeTemplate(resolve(folder, stateTemplate), setup.template);
    facts.state_template_folder = stateTemplate;
    setup.placeholderFiles = await takePlaceholderFiles(setup.template, meter?.secret);
  }
  // Only a command that is told where our tools are gets any.
  const texts = [...command.args, ...Object.values(command.env), ...setup.placeholderFiles.map(({ text }) => text)];
  const kit = { settings, model: meter?.info ?? UNKNOWN_MODEL };
  const toolbox = texts.some((text) => text.includes("{mcp_url}"))
    ? cleanup.add(await openToolbox(kit, settings.tools, await loadConfigModule(settings.config)))
    : undefined;
  setup.offer = toolbox && { tools: toolbox.tools, window: kit.model.window };
  const profile = {
    strategy: "wrap",
    model: meter ? { ...meter.info, slots: concurrency ?? meter.info.slots } : null,
    tools: toolbox?.tools.map(({ name }) => name) ?? [],
    tools_off: toolbox?.off ?? {},
    prompt_hash: null,
    facts: { ...toolbox?.facts, sandbox: confinement.backend, leak_guard: !!toolbox && settings.leakGuard, ...facts },
  };
  return {
    solver: (question, context) => solve(setup, question, context),
    profile: redactDeep(profile, redactor(command.host)),
    card: {
      name: given.agent.name || basename(command.program),
      description: "A command-line agent, run once for each question.",
      // Our bare version would read as the agent's own.
      version: `wrapped-by-gaia-${packageVersion()}`,
    },
  };
}
