import { createHash } from "node:crypto";
import { Failure } from "../contract/failure.js";
import { hasUnusualFields, type Message, type Prompt } from "../contract/model.js";
import type { Facts } from "../contract/profile.js";
import type { Api } from "../settings/model.js";
import type { Feature } from "./adapters/adapter.js";
import { adapters } from "./adapters/index.js";

/** How requests are sent. Refusals only ever take something away or switch the format once, so adapting ends. */
export interface Quirks {
  api: Api;
  sampling: Facts;
  without: readonly Feature[];
}

export interface RefusedRequest {
  failure: Failure;
  quirks: Quirks;
  prompt: Prompt;
  /** The request's JSON. */
  sent: Buffer;
  /** The user chose the format. */
  isApiFixed: boolean;
}

/** Another way to send a refused request. New quirks hold for later requests too; new messages only for this one. */
export interface Adaptation {
  note: string;
  quirks?: Quirks;
  messages?: Message[];
}

type Rule = (refusal: RefusedRequest, names: (pattern: string) => boolean) => Adaptation | false | undefined;

export function samplingFor(api: Api, sampling: Facts): Facts {
  return Object.fromEntries(Object.entries(sampling).filter(([field]) => adapters[api].sampling.includes(field)));
}

/** Undefined when nothing is left to try. */
export function adapt(refusal: RefusedRequest): Adaptation | undefined {
  const { kind, detail } = refusal.failure;
  const said = `${detail.param ?? ""} ${detail.said}`;
  const names = (pattern: string): boolean => new RegExp(`\\b(${pattern})\\b`, "i").test(said);
  // OpenRouter says 404 where no provider takes a field, and llama-server says 500.
  const isNamedRefusal = kind === "model" || (detail.status === 500 && names("support(ed)?|unsupported"));
  const rules = kind === "refused" ? [...namedRules, ...guesses] : isNamedRefusal ? namedRules : [];
  for (const rule of rules) {
    const adaptation = rule(refusal, names);
    if (adaptation) return adaptation;
  }
  return undefined;
}

function drop({ quirks }: RefusedRequest, feature: Feature, note: string): Adaptation | false {
  return !quirks.without.includes(feature) && { note, quirks: { ...quirks, without: [...quirks.without, feature] } };
}

function resample({ quirks }: RefusedRequest, field: string, instead: Facts, note: string): Adaptation {
  const { [field]: _, ...others } = quirks.sampling;
  return { note, quirks: { ...quirks, sampling: { ...others, ...instead } } };
}

const toResponses: Rule = ({ failure, quirks, isApiFixed }, names) => {
  const pointsThere = /\/responses\b|responses (api|endpoint)/i.test(failure.detail.said ?? "");
  if (quirks.api !== "chat" || !(pointsThere || (names("tools") && names("reasoning_effort")))) return undefined;
  if (isApiFixed) {
    throw new Failure(
      "fatal",
      "This model needs the Responses API for this request. Use --api responses, or leave --api out.",
    );
  }
  return {
    note: "The endpoint points to its Responses API, which is now used.",
    quirks: { ...quirks, api: "responses", sampling: samplingFor("responses", quirks.sampling) },
  };
};

const renameTokenLimit: Rule = (refusal, names) => {
  const { max_tokens } = refusal.quirks.sampling;
  if (refusal.quirks.api !== "chat" || max_tokens === undefined || !names("max_completion_tokens")) return undefined;
  const note = "The endpoint takes max_tokens as max_completion_tokens.";
  return resample(refusal, "max_tokens", { max_completion_tokens: max_tokens }, note);
};

/** Anthropic's format requires the limit, so it can only be lowered. */
const lowerTokenLimit: Rule = (refusal, names) => {
  const { api, sampling } = refusal.quirks;
  const [, exceeded, most] = /\d > (\d+)|at most (\d+)/.exec(refusal.failure.detail.said ?? "") ?? [];
  const allowed = Number(exceeded ?? most);
  if (api !== "anthropic" || !names("max_tokens") || !(allowed < Number(sampling.max_tokens))) return undefined;
  const note = `The model writes at most ${allowed} tokens a reply.`;
  return resample(refusal, "max_tokens", { max_tokens: allowed }, note);
};

/** What a refusal calls a field, where a format has another name for it. */
const WIRE_NAMES: Record<string, string> = {
  reasoning_effort: "reasoning[_. ]?effort|thinking\\.type|output_config\\.effort",
  max_tokens: "max_tokens|max_output_tokens",
  service_tier: "service.tier|flex",
};

const dropSampling: Rule = (refusal, names) => {
  const { api, sampling } = refusal.quirks;
  const optional = Object.keys(sampling).filter((field) => api !== "anthropic" || field !== "max_tokens");
  // Where a field is refused because the model reasons, the field goes and the reasoning stays.
  const field = optional.find((each) => names(WIRE_NAMES[each] ?? each));
  return field !== undefined && resample(refusal, field, {}, `The endpoint refuses ${field}, so its default is used.`);
};

const dropSignedThinking: Rule = ({ prompt: { messages } }, names) =>
  names("signature|redacted_thinking|thinking.{0,2} blocks?|encrypted.content") &&
  messages.some((message) => message.role === "assistant" && message.raw) && {
    note: "The endpoint refuses the model's earlier thinking, so it is left out.",
    messages: messages.map((message) => (message.role === "assistant" ? { ...message, raw: undefined } : message)),
  };

/** A request without tools is there to have the images described, so it must fail instead. */
const dropImages: Rule = ({ prompt: { messages, tools } }, names) =>
  tools.length > 0 &&
  names("images?|image_url|multi-?modal") &&
  !names("exceeds?|too (many|large)") &&
  messages.some(hasImages) && {
    note: "The endpoint refuses the images, so they are left out. If this model has no vision, set GAIA_MODEL_VISION=off.",
    messages: messages.map((message) =>
      hasImages(message)
        ? { ...message, text: `${message.text}\n[The image could not be shown to you.]`, images: undefined }
        : message,
    ),
  };

/** Some servers refuse ids of their own making, where the model's template wants nine letters or digits. */
const shortenCallIds: Rule = ({ prompt: { messages } }, names) => {
  const isShort = (id: string): boolean => /^[a-z\d]{9}$/i.test(id);
  const short = (id: string): string => (isShort(id) ? id : createHash("sha1").update(id).digest("hex").slice(0, 9));
  const hasLongIds = messages.some((message) => message.role === "tool" && !isShort(message.callId));
  const rename = (message: Message): Message => {
    if (message.role === "tool") return { ...message, callId: short(message.callId) };
    if (message.role !== "assistant") return message;
    return { ...message, repaired: true, calls: message.calls.map((call) => ({ ...call, id: short(call.id) })) };
  };
  const note = "The endpoint takes only call ids of nine letters or digits.";
  return names("(tool.)?call.ids?") && hasLongIds && { note, messages: messages.map(rename) };
};

function hasImages(message: Message): boolean {
  return "images" in message && Boolean(message.images?.length);
}

/** Leaves a feature out when the request used it (`sent`) and the refusal names it (`named`). */
function featureRule(feature: Feature, sent: string, named: string, note: string): Rule {
  return (refusal, names) => names(named) && refusal.sent.includes(sent) && drop(refusal, feature, note);
}

const namedRules: Rule[] = [
  toResponses,
  renameTokenLimit,
  lowerTokenLimit,
  featureRule("stream", '"stream":', "stream\\w*", "The endpoint refuses to stream, so replies come whole."),
  featureRule("tool_choice", '"tool_choice":', "tool.choice", "The endpoint refuses tool_choice."),
  featureRule("adaptive_thinking", '"adaptive"', "adaptive|effort", "The model thinks by a budget of tokens."),
  dropSampling,
  featureRule("seed", '"seed":', "seed", "The endpoint refuses seed."),
  featureRule("prompt_cache_key", '"prompt_cache_key":', "prompt_cache_key", "The endpoint refuses prompt_cache_key."),
  dropSignedThinking,
  featureRule("encrypted_reasoning", '"include":', "include|encrypted.content", "The model keeps no reasoning."),
  featureRule("cache_control", '"cache_control":', "cache_control", "The endpoint refuses the cache_control field."),
  featureRule("cache_marks", '"cache_control":', "cache_control", "The endpoint refuses cache marks."),
  shortenCallIds,
  dropImages,
];

/** Tried whatever the wording, where the request has something that strict endpoints are known to refuse. */
const guesses: Rule[] = [
  (refusal) =>
    refusal.quirks.api !== "anthropic" &&
    refusal.prompt.messages.some((message) => message.role === "tool" && hasImages(message)) &&
    drop(refusal, "user_after_tool", "The endpoint takes no user turn straight after a tool result."),
  (refusal, names) =>
    names(
      "unknown|unrecognized|unexpected|unsupported|extra|additional|not (permitted|allowed|supported)|reasoning\\w*",
    ) &&
    refusal.prompt.messages.some(hasUnusualFields) &&
    drop(refusal, "reply_fields", "The endpoint refuses fields of its own replies, so they are not sent back."),
];
