import { UsageError } from "../contract/errors.js";
import { DEFAULT_MODELS, isGeminiApi, modelSettings, namedProvider, PROVIDERS, providerAt } from "./model.js";
import type { GreenSettings, PurpleSettings } from "./settings.js";
import { runsHere } from "./table/model.js";

/** A model that looks or listens for the main one. */
export interface SideModel {
  baseUrl: string;
  apiKey: string | undefined;
  model: string;
  /** The settings that reach it. */
  settings: PurpleSettings;
}

interface Choice {
  model: string | undefined;
  baseUrl?: string | undefined;
  key?: string | undefined;
}

/**
 * The settings that reach another model than the main one. It shares the main endpoint unless it has an address of its
 * own or its name selects a provider. Keys, headers and extra fields go only to the endpoint that they were set for.
 */
export function otherModelSettings(main: PurpleSettings, { model, baseUrl, key }: Choice): PurpleSettings {
  const { baseUrl: mainUrl, model: mainModel } = modelSettings(main);
  const url = baseUrl ?? (isFoundByName(main, model) ? undefined : (main.baseUrl ?? mainUrl));
  const plain = { ...main, model, baseUrl: url, api: undefined };
  const otherUrl = modelSettings(plain).baseUrl;
  const isSameServer = mainUrl && otherUrl && new URL(mainUrl).origin === new URL(otherUrl).origin;
  const noKeys = { openrouterKey: undefined, anthropicKey: undefined, geminiKey: undefined };
  return {
    ...plain,
    ...(isSameServer ? { api: main.api } : { extraHeaders: undefined, extraBody: undefined, serviceTier: undefined }),
    ...((key || (baseUrl && !isSameServer)) && { ...noKeys, openaiKey: key, baseUrl: url ?? otherUrl }),
    // These describe the main model, and may be false of another.
    ...((model !== mainModel || !isSameServer) && {
      contextWindow: undefined,
      toolCalls: undefined,
      modelVision: undefined,
      prices: undefined,
    }),
  };
}

function isFoundByName(main: PurpleSettings, model: string | undefined): boolean {
  const [ours, theirs] = [namedProvider(main), namedProvider({ model, api: undefined })];
  if (!main.baseUrl) return ours !== undefined || theirs !== undefined;
  // An endpoint with a key is a gateway, which may serve any name. One without is a server of the user's own.
  return theirs !== undefined && theirs !== ours && !main.openaiKey && main[PROVIDERS[theirs].key] !== undefined;
}

/** Without a model or an address of its own, there is one only where OpenAI serves it. */
export function sideModel(main: PurpleSettings, use: "vision" | "transcription"): SideModel | undefined {
  const prefix = `GAIA_${use.toUpperCase()}`;
  const [named, baseUrl, key] = [main[`${use}Model`], main[`${use}BaseUrl`], main[`${use}Key`]];
  if (key && !baseUrl) {
    throw new UsageError(`${prefix}_API_KEY needs ${prefix}_BASE_URL, such as https://api.openai.com/v1, beside it.`);
  }
  const model = named ?? (use === "vision" ? DEFAULT_MODELS.chat : DEFAULT_MODELS.transcription);
  const settings = plainModelSettings(main, { model, baseUrl, key });
  const { baseUrl: url, apiKey } = modelSettings(settings);
  if (!url || (!named && !baseUrl && providerAt(url) !== "openai")) return undefined;
  return { baseUrl: url, apiKey, model, settings };
}

/** The main model, where it can hear and see a recording itself. */
export function perceivingModel(main: PurpleSettings): SideModel | undefined {
  const { baseUrl, apiKey, model } = modelSettings(main);
  if (!baseUrl || !model || !isGeminiApi(baseUrl)) return undefined;
  return { baseUrl, apiKey, model, settings: plainModelSettings(main, { model }) };
}

export function judgeSettings(
  main: PurpleSettings,
  { judgeModel: model, judgeBaseUrl: baseUrl, judgeKey: key }: GreenSettings,
): PurpleSettings {
  if (!baseUrl && runsHere(model)) throw needsOwnServer("A judge", "GAIA_JUDGE_BASE_URL");
  return plainModelSettings(main, { model, baseUrl, key });
}

/** For a model that is not the agent, and so takes none of its sampling. */
export function plainModelSettings(main: PurpleSettings, choice: Choice): PurpleSettings {
  // With an address of its own it gets only its own key, even on the main model's server.
  const from = choice.baseUrl ? { ...main, openaiKey: undefined, openrouterKey: undefined } : main;
  return {
    ...otherModelSettings(from, choice),
    ...{ temperature: undefined, topP: undefined, topK: undefined, seed: undefined },
    ...{ maxTokens: undefined, reasoningEffort: undefined, serviceTier: undefined, toolCalls: "native" },
  };
}

/** Undefined where the planner shares the workers' model. */
export function plannerSettings(settings: PurpleSettings): PurpleSettings | undefined {
  const { plannerModel: model, plannerKey: key, plannerBaseUrl: baseUrl } = settings;
  if (!model && !baseUrl) return undefined;
  if (!baseUrl && runsHere(model)) throw plannerNeedsEndpoint();
  return otherModelSettings(settings, { model, baseUrl, key });
}

/** Undefined where sub-agents share the main model. */
export function delegateSettings(settings: PurpleSettings): PurpleSettings | undefined {
  const { delegateModel: model, delegateKey: key, delegateBaseUrl: baseUrl } = settings;
  if (!baseUrl && runsHere(model)) throw needsOwnServer("A sub-agents' model", "GAIA_DELEGATE_BASE_URL");
  return model || baseUrl ? otherModelSettings(settings, { model, baseUrl, key }) : undefined;
}

export function voterSettings(settings: PurpleSettings, model: string): PurpleSettings {
  const own = otherModelSettings(settings, { model });
  if (runsHere(model) || runsHere(settings.voteModels?.[0]) || !modelSettings(own).baseUrl) {
    throw new UsageError(
      `Nothing serves "${model}" of --vote-models. Set its provider's key, or give --base-url for a server that has every voter.`,
    );
  }
  return own;
}

export function plannerNeedsEndpoint(): UsageError {
  return needsOwnServer("A second model", "GAIA_PLANNER_BASE_URL in place of --planner-model");
}

function needsOwnServer(model: string, setting: string): UsageError {
  const remedy = `Start one with \`gaia model\`, and set ${setting}.`;
  return new UsageError(`${model} on this machine needs a server of its own. ${remedy}`);
}
