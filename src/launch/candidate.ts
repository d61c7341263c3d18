import { randomBytes } from "node:crypto";
import { FatalError, UsageError } from "../core/contract/errors.js";
import type { AgentProfile } from "../core/contract/profile.js";
import type { OnProgress } from "../core/contract/progress.js";
import type { Solver } from "../core/contract/solver.js";
import { abortable, Scope } from "../core/process/waiting.js";
import { overlay } from "../core/settings/environment.js";
import { recordedVariables, settingsToStore } from "../core/settings/recorded.js";
import { readPurpleSettings, withAuthToken } from "../core/settings/settings.js";
import { googleKeysAdvice } from "../core/settings/web.js";
import type { LoadedBenchmark } from "../green/benchmarks/load.js";
import { type Candidate, remoteCandidate } from "../green/evaluator/agent.js";
import type { Cleanup } from "./cleanup.js";
import { provideModel } from "./model.js";
import type { Plan } from "./plan.js";
import type { PurpleProcess } from "./purple-process.js";

export interface LaunchContext {
  plan: Plan;
  benchmark: LoadedBenchmark;
  cleanup: Cleanup;
  signal: AbortSignal;
  onProgress: OnProgress;
}

export interface Reached {
  candidate: Candidate;
  /** What the EvalRequest names. */
  url: string;
}

/** Starts the model, if it runs here, and then our executor. No task's clock runs yet. */
export async function startExecutor(purple: PurpleProcess, stage: LaunchContext): Promise<Reached> {
  const { plan, benchmark, cleanup, signal, onProgress } = stage;
  const site = benchmark.agentSettings;
  const allowed = { GAIA_ALLOW_HOSTS: [plan.env.GAIA_ALLOW_HOSTS, site.GAIA_ALLOW_HOSTS].filter(Boolean).join(",") };
  const settings = readPurpleSettings(overlay(plan.env, site, allowed), plan.flags);
  if (settings.strategy === "vote") refuseVoteOnShop(benchmark);
  if (benchmark.name === "shop" && settings.webCache) {
    throw new UsageError(
      "The shop cannot be run with --web-cache: the agent would read a cart that has since changed.",
    );
  }
  await purple.check(settings);
  const advice = googleKeysAdvice(settings);
  if (advice) onProgress({ type: "notice", text: advice });
  const model = cleanup.add(await provideModel(settings, { orBuiltin: true, signal, onProgress }));

  const token = randomBytes(24).toString("hex");
  const url = await purple.serve({ ...withAuthToken(model.settings, token), maxTasks: 2048 });
  const remote = await remoteCandidate(url, { host: plan.settings.host, token, signal });
  const record = {
    ...remote.record,
    kind: "executor" as const,
    url: null,
    settings: settingsToStore(plan.env),
    recorded: recordedVariables,
  };
  return { candidate: { ...remote, solver: whileAlive(purple, remote.solver), record }, url };
}

/** Nothing restarts our purple, so once its process is gone, sending a task again is waste. */
function whileAlive(purple: PurpleProcess, solver: Solver): Solver {
  const life = new Scope();
  purple.ended.then((how) =>
    life.abort(new FatalError(`The executor's process ended (${how}). Its last words are in run.log.`)),
  );
  return async (question, options) => {
    life.signal.throwIfAborted();
    return abortable(solver(question, options), life.signal);
  };
}

export async function reachAgent(
  url: string,
  { plan, benchmark, signal, onProgress }: LaunchContext,
): Promise<Reached> {
  const candidate = await remoteCandidate(url, { host: plan.settings.host, token: plan.settings.agentToken, signal });
  if (candidate.record.profile?.strategy === "vote") refuseVoteOnShop(benchmark);
  tellSiteSettings(benchmark, onProgress);
  return { candidate: { ...candidate, record: { ...candidate.record, settings: evaluatorSettings(plan) } }, url };
}

export async function reachQueue(url: string, stage: LaunchContext): Promise<Reached> {
  if (stage.benchmark.name === "shop") {
    throw new UsageError(
      "The shop cannot run on --queue: it is served on this machine's loopback, where workers cannot reach it.",
    );
  }
  tellSiteSettings(stage.benchmark, stage.onProgress);
  const { queueCandidate } = await import("./queue.js");
  const candidate = await queueCandidate(url, stage);
  return {
    candidate: { ...candidate, record: { ...candidate.record, settings: evaluatorSettings(stage.plan) } },
    url: "http://queue.invalid",
  };
}

/** A resume needs the same scorer and prices. */
function evaluatorSettings({ env }: Plan): Record<string, string> {
  return settingsToStore({ GAIA_CONFIG: env.GAIA_CONFIG, GAIA_PRICES: env.GAIA_PRICES });
}

function refuseVoteOnShop(benchmark: LoadedBenchmark): void {
  if (benchmark.name === "shop")
    throw new UsageError("The shop cannot be run with --strategy vote: the voters would all fill one cart.");
}

function tellSiteSettings({ agentSettings }: LoadedBenchmark, onProgress: OnProgress): void {
  const settings = Object.entries(agentSettings).map(([name, value]) => `${name}=${value}`);
  if (settings.length === 0) return;
  onProgress({
    type: "notice",
    text: `This run serves a site of its own on loopback. Our executor reaches it with:\n  ${settings.join(" ")}`,
  });
}

/** What a person should know about this agent before hours are spent on it. */
export function warningsAbout(profile: AgentProfile | null, { config }: Plan): string[] {
  const model = profile?.model;
  const warnings = [
    model?.server === "ollama" &&
      model.window <= 4096 &&
      "Ollama's window seems to be 4,096 tokens, which is too small for most tasks. Start it with OLLAMA_CONTEXT_LENGTH=32768, and set GAIA_CONTEXT_WINDOW to match.",
    model?.sampling.seed !== undefined &&
      config.repeat > 1 &&
      "With --seed, repeats may all be the same. Leave it out to measure their spread.",
    model?.slots &&
      (config.concurrency ?? 0) > model.slots &&
      `The endpoint serves ${model.slots} at once, so further tasks wait there while their clocks run.`,
    profile?.strategy === "team" &&
      model?.slots === 1 &&
      "The endpoint has one slot, so the team's members take turns. Give it a longer --timeout.",
  ];
  return warnings.filter((warning) => typeof warning === "string");
}
