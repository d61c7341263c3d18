import { createHash } from "node:crypto";
import { extractAnswer } from "../../core/answers/extract.js";
import { formatAnswer, requestedForm, withoutFormatRequest } from "../../core/answers/format.js";
import type { Model } from "../../core/contract/model.js";
import type { AgentProfile, Facts } from "../../core/contract/profile.js";
import type { Solver } from "../../core/contract/solver.js";
import type { Strategy } from "../../core/contract/strategy.js";
import { stamped, type TraceEvent } from "../../core/contract/trace.js";
import { compactContexts } from "../../core/contract/transcript.js";
import { usageOf } from "../../core/contract/usage.js";
import { connectModel } from "../../core/model/connect.js";
import { adoptModel } from "../../core/model/custom-model.js";
import { Cleanup } from "../../core/process/cleanup.js";
import { answerRedactor, type Redact, redactDeep, redactor } from "../../core/settings/secrets.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import { sideModel } from "../../core/settings/side-models.js";
import { formFor, systemPromptFor } from "../agent/prompt.js";
import { specsOf } from "../agent/tool-specs.js";
import { strategyNamed } from "../strategies/index.js";
import { type AgentOn, agentsOn, describeAgent } from "../strategies/models.js";
import { StrategyRun } from "../strategies/run.js";
import { agentMaker } from "./agent-maker.js";
import { allowanceOf, budgetFor, capFacts } from "./caps.js";
import type { ExecutorConfig } from "./executor-config.js";

export interface Executor {
  solver: Solver;
  profile: AgentProfile;
  close(): Promise<void>;
}

/** Puts the model, the tools and the strategy together. It spends no completion. */
export async function createExecutor(
  executorConfig: ExecutorConfig,
  redactAnswer: Redact = answerRedactor(executorConfig.settings.host),
): Promise<Executor> {
  const { settings, config } = executorConfig;
  const model = await openModel(executorConfig);
  await using cleanup = new Cleanup();
  const agents = cleanup.add(agentMaker(executorConfig));
  const [toolbox, agent] = await Promise.all([agents.toolboxFor(model.info), agents.agentFor(model)]);
  const { tools, prompt } = agent;
  const agentOn = agentsOn(agent, settings, agents.agentFor);
  const makeStrategy = strategyNamed(settings.strategy, config);
  const { strategy, facts } = await makeStrategy(settings, (choice) => describeAgent(agentOn(choice)));
  const profile: AgentProfile = {
    strategy: settings.strategy,
    // A copy, since a guessed window is corrected after the first reply.
    model: { ...model.info },
    tools: tools.map(({ name }) => name),
    tools_off: toolbox.off,
    prompt_hash: createHash("sha256")
      .update(JSON.stringify([prompt, specsOf(tools, formFor(model.info))]))
      .digest("hex")
      .slice(0, 16),
    facts: { ...toolbox.facts, ...sideModelFacts(settings), ...facts, ...capFacts(settings) },
  };
  return {
    solver: solverOf(strategy, agentOn, settings, prompt.includes(systemPromptFor(model.info)), redactAnswer),
    profile: redactDeep(profile, redactor(settings.host)),
    close: cleanup.move().close,
  };
}

export async function openModel({ settings, config, prices }: ExecutorConfig): Promise<Model> {
  return config.model ? adoptModel(config.model, prices) : connectModel(settings, { prices });
}

function sideModelFacts(settings: PurpleSettings): Facts {
  return {
    ...(settings.delegateModel && { delegate_model: settings.delegateModel }),
    vision_model: sideModel(settings, "vision")?.model ?? "none",
    transcription_model: sideModel(settings, "transcription")?.model ?? "none",
  };
}

/** The reply is the answer alone, in the form that the question asks for, since some greens score all of it. */
function solverOf(
  strategy: Strategy,
  agentOn: AgentOn,
  settings: PurpleSettings,
  statesFormat: boolean,
  redactAnswer: Redact,
): Solver {
  const redact = redactor(settings.host);
  return async (asked, context) => {
    // Our own prompt already states the format, once, in the cached prefix.
    const question = statesFormat ? { ...asked, text: withoutFormatRequest(asked.text) } : asked;
    const events: TraceEvent[] = [];
    const emit = compactContexts(
      stamped((event) => {
        events.push(event);
        context.emit(redactDeep(event, redact));
      }),
      asked.earlier,
    );
    const allowance = allowanceOf(asked.limits, settings);
    const budget = budgetFor(allowance, context.budget);
    const job = { ...context, question, allowance, budget, emit, agentOn, guardsLeaks: settings.leakGuard };
    const { reply, endedBy } = await new StrategyRun(job).solve(strategy);
    return {
      reply: formatAnswer(redactAnswer(extractAnswer(reply)), requestedForm(asked.text)),
      endedBy,
      usage: usageOf(events),
    };
  };
}
