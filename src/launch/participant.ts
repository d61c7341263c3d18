import { randomBytes } from "node:crypto";
import { pick } from "es-toolkit";
import { UsageError } from "../core/contract/errors.js";
import { Failure } from "../core/contract/failure.js";
import { type AgentProfile, shutdownWarning } from "../core/contract/profile.js";
import type { Solver } from "../core/contract/solver.js";
import { abortable, Scope } from "../core/process/waiting.js";
import { withoutHubToken } from "../core/settings/environment.js";
import { evaluatorVariables, recordedVariables } from "../core/settings/recorded.js";
import { withSecrets, withSiteSettings } from "../core/settings/settings.js";
import type { LoadedBenchmark } from "../green/benchmarks/index.js";
import { type Participant, remoteParticipant } from "../green/evaluator/participant.js";
import { provideModel } from "./model.js";
import type { LaunchContext, Plan } from "./plan.js";
import type { PurpleProcess } from "./purple-process.js";

const VOTE_CONFLICT = "--strategy vote: the voters would all change the same state";

/** Starts or connects to whoever a launch evaluates. */
export async function reachParticipant(
  target: PurpleProcess | { kind: "remote" | "queue"; url: string },
  context: LaunchContext,
): Promise<Participant> {
  const participant = !("url" in target)
    ? await startExecutor(target, context)
    : await (target.kind === "remote" ? reachAgent : reachQueue)(target.url, context);
  for (const text of warningsAbout(participant.record.profile, context.plan))
    context.onProgress({ type: "notice", text });
  return participant;
}

/** Starts the model, if it runs here, and then our executor. No task's clock runs yet. */
async function startExecutor(purple: PurpleProcess, context: LaunchContext): Promise<Participant> {
  const { plan, benchmark, signal } = context;
  const settings = withSiteSettings(plan.agentSettings(), benchmark.agentSettings);
  const given = "command" in plan.target ? plan.target.command : undefined;
  const command = given && (await import("../purple/wrap/command.js")).readCommand(given, withoutHubToken(plan.env));
  if (settings.strategy === "vote" && !command) refuseIfStateful(benchmark, VOTE_CONFLICT);
  if (settings.webCache) refuseIfStateful(benchmark, "--web-cache: the agent would read pages that have since changed");
  const checked = purple.check(settings, command);
  // While the purple starts, this process has nothing to do but load what it would later have to wait for.
  await Promise.all([checked, import("../viewer/index.js")]);
  const withModel = await provideModel(settings, context, true);

  const token = randomBytes(24).toString("hex");
  const url = await purple.serve({ ...withSecrets(withModel, [token]), authToken: token, maxTasks: 2048 }, command);
  const remote = await remoteParticipant(url, { host: plan.settings.host, token, signal });
  const record = {
    ...remote.record,
    kind: "executor" as const,
    url: null,
    settings: plan.recorded,
    recorded: recordedVariables,
    ...(command && { command: command.agent }),
  };
  return { ...remote, solver: whileAlive(purple, remote.solver), record, isUp: undefined, close: purple.close };
}

/** Nothing restarts our purple, so once its process is gone, sending a task again is waste. */
function whileAlive(purple: PurpleProcess, solver: Solver): Solver {
  const life = new Scope();
  purple.ended.then((how) =>
    life.abort(new Failure("fatal", `The executor's process ended (${how}). Its last words are in run.log.`)),
  );
  return async (question, context) => {
    life.signal.throwIfAborted();
    return abortable(solver(question, context), life.signal);
  };
}

async function reachAgent(url: string, context: LaunchContext): Promise<Participant> {
  const { plan, benchmark, signal } = context;
  const remote = await remoteParticipant(url, { host: plan.settings.host, token: plan.settings.agentToken, signal });
  if (remote.record.profile?.strategy === "vote") refuseIfStateful(benchmark, VOTE_CONFLICT);
  tellSiteSettings(context);
  return withEvaluatorSettings(remote, plan);
}

async function reachQueue(url: string, context: LaunchContext): Promise<Participant> {
  refuseIfStateful(
    context.benchmark,
    "--queue: it is served on this machine's loopback, where workers cannot reach it",
  );
  tellSiteSettings(context);
  const { queueParticipant } = await import("./queue.js");
  return withEvaluatorSettings(await queueParticipant(url, context), context.plan);
}

/** A resume needs the same columns, scorer and prices. A judge may use the main endpoint. */
function withEvaluatorSettings(participant: Participant, { recorded, config }: Plan): Participant {
  const names = config.scorer === "judge" ? [...evaluatorVariables, "OPENAI_BASE_URL"] : evaluatorVariables;
  const settings = pick(recorded, names);
  return { ...participant, record: { ...participant.record, settings } };
}

function refuseIfStateful({ name, traits }: LoadedBenchmark, conflict: string): void {
  if (traits.stateful) throw new UsageError(`The ${name} cannot be run with ${conflict}.`);
}

function tellSiteSettings({ benchmark: { agentSettings }, onProgress }: LaunchContext): void {
  if (!agentSettings) return;
  const settings = Object.entries(agentSettings).map(([name, value]) => `${name}=${value}`);
  onProgress({
    type: "notice",
    text: `This run serves a site of its own on loopback. Our executor reaches it with:\n  ${settings.join(" ")}`,
  });
}

/** What a person should know about this agent before hours are spent on it. */
function warningsAbout(profile: AgentProfile | null, { config, recorded }: Plan): string[] {
  const model = profile?.model;
  const warnings = [
    model && shutdownWarning(model),
    profile?.facts.hosted_search &&
      profile.facts.web_cache !== "replay" &&
      `web_search uses the hosted search of ${profile.facts.hosted_search}, which bills each search. GAIA_SEARCH_PROVIDERS chooses another.`,
    model?.server === "ollama" &&
      model.window <= 4096 &&
      "Ollama's window seems to be 4,096 tokens, which is too small for most tasks. Start it with OLLAMA_CONTEXT_LENGTH=32768, and set GAIA_CONTEXT_WINDOW to match.",
    model?.slots &&
      (config.concurrency ?? 0) > model.slots &&
      `The endpoint serves ${model.slots} at once, so further tasks wait there while their clocks run.`,
    profile?.strategy === "wrap" &&
      profile.tools.length === 0 &&
      (recorded.GAIA_WEB_CACHE || (recorded.GAIA_TOOLS ?? "none") !== "none") &&
      "The command has no {mcp_url}, so --tools and --web-cache do not reach it.",
    profile?.strategy === "team" &&
      model?.slots === 1 &&
      "The endpoint has one slot, so the team's members take turns. Give it a longer --timeout.",
  ];
  return warnings.filter((warning) => typeof warning === "string");
}
