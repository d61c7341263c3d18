import { z } from "zod";
import { Failure, type FailureDetail, type FailureKind } from "../../contract/failure.js";
import { ContextOverflow } from "../../contract/model.js";
import { lenient } from "../../contract/parsing.js";
import { type HttpReply, retryAfter } from "../../net/http.js";
import { isRecord } from "../../text/json.js";

/** What a failure's message needs to say where it happened and what to do. */
export interface EndpointNames {
  /** Starts a sentence. */
  who: string;
  model: string;
  keyName: string;
  prefix: string | undefined;
  hasKey: boolean;
  redact(text: string): string;
}

const text = lenient(z.union([z.string(), z.number()]).transform(String));
const errorSchema = z.object({
  message: text,
  code: text,
  type: text,
  param: text,
  n_ctx: lenient(z.number()),
  metadata: lenient(z.object({ raw: text })),
  /** Gemini names the quota only here. */
  details: z.unknown().optional(),
});
const wrapped = z.object({
  error: z.union([errorSchema, z.string().transform((message) => errorSchema.parse({ message }))]),
});

/** The error in a body: at `error`, in an array (Gemini), or in the first choice of a 200 (OpenRouter). */
const bodySchema = z.union([
  wrapped,
  z.tuple([wrapped], z.unknown()).transform(([first]) => first),
  z.object({ choices: z.tuple([wrapped], z.unknown()) }).transform(({ choices }) => choices[0]),
]);

/** The status that an error in a stream would have had, had the response not begun. */
const STREAM_STATUSES: [RegExp, number][] = [
  [/overloaded/, 529],
  [/rate_limit|insufficient_quota/, 429],
  [/invalid_(request|prompt)|context_length/, 400],
];

/** Undefined for a successful body that holds no error. */
export function failureIn(
  body: unknown,
  { status, headers }: Pick<HttpReply, "status" | "headers">,
  names: EndpointNames,
): Failure | undefined {
  // A schema that fails is slow, and nearly every body is a sound reply.
  if (status < 300 && isRecord(body) && !body.error && !(Array.isArray(body.choices) && body.choices[0]?.error))
    return undefined;
  const nested = bodySchema.safeParse(body).data?.error;
  if (!nested && status < 300) return undefined;
  const error = nested ?? errorSchema.safeParse(body).data;
  const whole = typeof body === "string" ? body : JSON.stringify(body ?? "");
  const said = names.redact([error?.message, error?.metadata?.raw].filter(Boolean).join(": ") || whole).slice(0, 500);
  const code = `${error?.code ?? ""} ${error?.type ?? ""}`;
  const named = /^[45]\d\d\b/.exec(code)?.[0] ?? STREAM_STATUSES.find(([pattern]) => pattern.test(code))?.[1];
  const detail = {
    status: status >= 300 ? status : Number(named ?? 502),
    said,
    param: error?.param,
    body: names.redact(whole),
    window: error?.n_ctx ?? statedWindow(said),
    retryAfter: retryAfter(headers, said),
  };
  const quotas = JSON.stringify(error?.details ?? "").match(/"quotaId":"[^"]*"|"error_code":"\w*"/g) ?? [];
  return explain(kindOfRefusal(`${code} ${said} ${quotas.join(" ")}`, detail), detail, names);
}

function statedWindow(message: string): number | undefined {
  const pattern =
    /(?:maximum (?:context|prompt) length (?:is|of)|context length of only|tokens allowed|tokens >) \(?(\d{4,})/i;
  return Number(pattern.exec(message)?.[1]) || undefined;
}

const OVERFLOW = [
  /exceed_context_size|context[_ ]length[_ ]exceeded|no user query found/,
  /context[_ ](length|window|limit|overflow)|(available|maximum|max) context/,
  /(prompt|input|messages?|conversation)( is| are| was)? too (long|large|big)/,
  /maximum (prompt|input|sequence|model) length|max_(model_len|seq_len)|range of input length|reduce the length/,
  /(input|prompt) (token count|tokens|length).{0,60}(exceed|must be|too)|too many (input )?tokens|model token limit/,
];
const OVERSIZE = /(request|payload|entity)[_ ](is |was )?too[_ ](long|large|big)/i;
const BAD_GENERATION =
  /tool_use_failed|output_parse_failed|json_validate_failed|malformed_function_call|(failed to|error) pars\w{1,3} (the )?(tool|function) call|tool call validation failed/i;
const CONTENT_REFUSAL = /safety|moderation|flagged|content[ _](polic|filter|management)|usage (polic|rule|guideline)/i;
/** These do not come back within --max-outage, whatever pause the reply asks for. */
const SPENT_QUOTA =
  /per.?day|\b[TR]PD\b|limit: 0\b|credit[_ ]balance|billing_(hard_limit|not_active)|(daily|key|spend|spending|monthly|usage)[_ ](limit|cap)|budget.{0,20}exceeded/i;
const THROTTLE = /in.flight|token-limit|per.?(minute|second)|\b[TR]PM\b|throttl/i;
const NO_CREDIT = /insufficient[_ ](quota|credit|balance|funds)/i;

function kindOfRefusal(said: string, { status = 0, retryAfter }: FailureDetail): FailureKind {
  if (/context size has been exceeded/i.test(said)) return "crowded";
  // A rate limit can speak of too many tokens as well. Only a request that alone is over the limit must shrink.
  if (status !== 429 && OVERFLOW.some((wording) => wording.test(said.toLowerCase()))) return "overflow";
  if (status === 413 || OVERSIZE.test(said)) return "oversize";
  if (BAD_GENERATION.test(said)) return "generation";
  if (status < 500 && status !== 401 && status !== 429 && CONTENT_REFUSAL.test(said)) return "refused";
  if (status < 500 && SPENT_QUOTA.test(said)) return "credit";
  const mayBeThrottle = [402, 403, 429].includes(status);
  if (mayBeThrottle && THROTTLE.test(said)) return "limited";
  if (status < 500 && NO_CREDIT.test(said)) return "credit";
  if (status === 429 || (mayBeThrottle && (retryAfter !== undefined || /rate.limit/i.test(said)))) return "limited";
  if (status === 402) return "credit";
  if (status === 401 || (status < 500 && /api[ _]key(?! id)/i.test(said))) return "fatal";
  if (status === 404 || /model_not_found|(not a |in)valid model|enable-auto-tool-choice/i.test(said)) return "model";
  if (status === 503 || status === 529) return "busy";
  return status >= 500 || status === 408 || status === 409 ? "broken" : "refused";
}

/** A failure that says what happened and what to do. */
export function explain(kind: FailureKind, detail: FailureDetail, names: EndpointNames): Failure {
  const { who, model, keyName, prefix, hasKey } = names;
  const choices = prefix ? `the ${prefix}* settings` : "--model, --base-url, --api";
  const said = `(${[detail.status, detail.said].filter(Boolean).join(": ")})`;
  if (kind === "overflow")
    return new ContextOverflow(`The prompt does not fit the model's window ${said}.`, detail.window, detail);
  const sentences: Partial<Record<FailureKind, string>> = {
    oversize: `takes no request of this size ${said}.`,
    crowded: `has no room for the prompt ${said}.`,
    fatal: `${hasKey ? "refused the API key" : "needs an API key"} ${said}. Check ${keyName}.`,
    credit: `reports no credit or quota left ${said}. Top up the account, or wait until its quota is renewed.`,
    model: `cannot serve "${model}" ${said}. Check ${choices} and the server's tool support.`,
    limited: `limits the rate of requests ${said}.`,
    refused: `refused the request ${said}.`,
  };
  return new Failure(kind, `${who} ${sentences[kind] ?? `failed ${said}.`}`, detail);
}
