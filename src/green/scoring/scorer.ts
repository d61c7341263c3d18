import { type ScorerName, scorers } from "../../core/answers/scorers.js";
import type { Budget } from "../../core/contract/attempt.js";
import type { CustomScorer, Grader, Scorer } from "../../core/contract/benchmark.js";
import { GaiaError, messageOf, UsageError } from "../../core/contract/errors.js";
import type { OnProgress } from "../../core/contract/progress.js";
import type { EvalConfig } from "../../core/contract/request.js";
import { modelSettings } from "../../core/settings/model.js";
import type { GreenSettings, PurpleSettings } from "../../core/settings/settings.js";
import { judgeSettings } from "../../core/settings/side-models.js";

export interface ScorerSources {
  settings: GreenSettings;
  /** The endpoint and keys that a judge shares unless it has its own. They are read only for a judge. */
  mainModel(): PurpleSettings;
  /** From `--config`. It replaces the built-in scorers. */
  custom?: CustomScorer | undefined;
  onProgress?: OnProgress | undefined;
  budget?: Budget | undefined;
}

export interface OpenScorer {
  /** As a run records them. */
  names: { scorer: string; judge_model?: string };
  grade: Grader;
}

/** A judge's endpoint is reached here, so that a mistake in it shows before anything is spent. */
export async function openScorer(name: EvalConfig["scorer"], sources: ScorerSources): Promise<OpenScorer> {
  if (name === "judge") return openJudge(sources);
  return sources.custom ? { names: { scorer: "custom" }, grade: graderOf(sources.custom) } : builtInScorer(name);
}

export function builtInScorer(name: ScorerName): OpenScorer {
  return { names: { scorer: name }, grade: graderOf(scorers[name]) };
}

export function graderOf(scorer: Scorer | CustomScorer): Grader {
  return async (answer, gold, { id, question, level, aliases = [] }) => {
    // A task has more fields than a scorer is promised.
    const matches = (right: string): boolean | Promise<boolean> => scorer(answer, right, { id, question, level });
    let correct = await matches(gold);
    for (const alias of aliases) if (correct === false) correct = await matches(alias);
    return { correct };
  };
}

async function openJudge({ settings, mainModel, onProgress, budget }: ScorerSources): Promise<OpenScorer> {
  const { judgeModel, judgeBaseUrl, maxOutage } = settings;
  if (!judgeModel) throw new UsageError("--scorer judge needs --judge-model NAME (GAIA_JUDGE_MODEL).");
  const own = judgeSettings(mainModel(), settings);
  if (!modelSettings(own).baseUrl) {
    throw new UsageError(`Nothing serves the judge "${judgeModel}". Set its provider's key, or GAIA_JUDGE_BASE_URL.`);
  }
  const { connectModel } = await import("../../core/model/connect.js");
  const keyName = judgeBaseUrl && "GAIA_JUDGE_API_KEY";
  const options = { prices: settings.judgePrices, priceSetting: "GAIA_JUDGE_PRICES", keyName };
  const model = await connectModel(own, options).catch((error: unknown) => {
    throw new GaiaError(`The judge (--judge-model, GAIA_JUDGE_BASE_URL) cannot be used. ${messageOf(error)}`);
  });
  return {
    names: { scorer: "judge", judge_model: judgeModel },
    grade: (await import("./judge.js")).modelJudge(model, { maxOutage, onProgress, budget }),
  };
}
