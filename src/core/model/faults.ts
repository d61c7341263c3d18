import { z } from "zod";
import { isRecord } from "./repair/json.js";

/** What an endpoint said when it did not give a reply. `status` is undefined when no answer came at all. */
export class EndpointFault extends Error {
  override name = "EndpointFault";

  constructor(
    message: string,
    readonly status: number | undefined,
    readonly detail: { code?: string; param?: string; window?: number; retryAfter?: number } = {},
  ) {
    super(message);
  }
}

const text = z.union([z.string(), z.number()]).transform(String).optional().catch(undefined);
const errorSchema = z.object({
  message: text,
  code: text,
  type: text,
  param: text,
  n_ctx: z.number().optional().catch(undefined),
  metadata: z.object({ raw: text }).optional().catch(undefined),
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

/** Undefined for a successful body that holds no error. */
export function faultIn(body: unknown, status: number, headers?: Headers): EndpointFault | undefined {
  // A schema that fails is slow, and nearly every body is a sound reply.
  if (status < 300 && isRecord(body) && !body.error && !(Array.isArray(body.choices) && body.choices[0]?.error))
    return undefined;
  const nested = bodySchema.safeParse(body).data?.error;
  if (!nested && status < 300) return undefined;
  const error = nested ?? errorSchema.safeParse(body).data;
  const said = [error?.message, error?.metadata?.raw].filter(Boolean).join(": ");
  const message = (said || (typeof body === "string" ? body : JSON.stringify(body ?? ""))).slice(0, 500);
  const realStatus = status >= 300 ? status : /^[45]\d\d$/.test(error?.code ?? "") ? Number(error?.code) : 502;
  return new EndpointFault(message, realStatus, {
    code: `${error?.code ?? ""} ${error?.type ?? ""}`,
    param: error?.param,
    window: error?.n_ctx ?? statedWindow(message),
    retryAfter: retryAfter(headers, message),
  });
}

function statedWindow(message: string): number | undefined {
  const pattern =
    /(?:maximum (?:context|prompt) length (?:is|of)|context length of only|tokens allowed|tokens >) \(?(\d{4,})/i;
  return Number(pattern.exec(message)?.[1]) || undefined;
}

/** Seconds, from the header or else from the message, where Gemini and Groq give it. */
function retryAfter(headers: Headers | undefined, message: string): number | undefined {
  const value = headers?.get("retry-after") ?? /(?:retry|try again) in (\d+(?:\.\d+)?) ?s/i.exec(message)?.[1];
  if (!value) return undefined;
  const seconds = Number.isNaN(Number(value)) ? (Date.parse(value) - Date.now()) / 1000 : Number(value);
  return seconds >= 0 ? seconds : undefined;
}

export type FaultKind =
  | "overflow"
  /** llama-server's slots share one pool, and together they filled it. */
  | "crowded"
  /** The model wrote a call that the server could not parse. Another sample usually passes. */
  | "generation"
  | "key"
  | "credit"
  | "model"
  /** A rate limit of the account. */
  | "limited"
  | "busy"
  | "unreachable"
  | "passing"
  | "refused";

const OVERFLOW = [
  /exceed_context_size|context[_ ]length[_ ]exceeded|request_too_large|no user query found/,
  /context[_ ](length|window|limit|overflow)|(available|maximum|max) context/,
  /(prompt|input|request|messages?|conversation|payload|entity)( is| are| was)? too (long|large|big)/,
  /maximum (prompt|input|sequence|model) length|max_(model_len|seq_len)|range of input length|reduce the length/,
  /(input|prompt) (token count|tokens|length).{0,60}(exceed|must be|too)|too many (input )?tokens|model token limit/,
];

const CONTENT_REFUSAL = /safety|moderation|flagged|content[ _](polic|filter|management)|usage (polic|rule|guideline)/i;
const THROTTLE = /in.flight|token-limit|rate.limit|per.(minute|second)|\b[TR]PM\b|throttl/i;
const NO_CREDIT =
  /insufficient[_ ](quota|credit|balance|funds)|credit balance|billing_(hard_limit|not_active)|(key|spend\w*|monthly|usage) limit|budget.{0,20}exceeded/i;

/** It says nothing of the request, and passes by itself. */
export function isTrouble(kind: FaultKind): boolean {
  return kind === "limited" || kind === "busy" || kind === "unreachable" || kind === "passing";
}

export function kindOf({ message, status, detail }: EndpointFault): FaultKind {
  const said = `${detail.code} ${message}`;
  if (status === undefined) return /ECONNREFUSED|ENOTFOUND|EHOSTUNREACH/.test(said) ? "unreachable" : "passing";
  if (/context size has been exceeded/i.test(said)) return "crowded";
  // A rate limit can speak of too many tokens as well. Only a request that alone is over the limit must shrink.
  if (
    status === 413 ||
    (status === 429 && /request too large/i.test(said)) ||
    (status !== 429 && OVERFLOW.some((wording) => wording.test(said.toLowerCase())))
  )
    return "overflow";
  if (/tool_use_failed|output_parse_failed|json_validate_failed|malformed_function_call/i.test(said))
    return "generation";
  if (/(failed to|error) pars\w+ (the )?(tool|function) call|tool call validation failed/i.test(said))
    return "generation";
  if (status < 500 && status !== 401 && status !== 429 && CONTENT_REFUSAL.test(said)) return "refused";
  if ([402, 403, 429].includes(status) && (detail.retryAfter !== undefined || THROTTLE.test(said))) return "limited";
  if (status === 402 || (status < 500 && NO_CREDIT.test(said))) return "credit";
  if (status === 429) return "limited";
  if (status === 401 || (status < 500 && /api[ _]key(?! id)/i.test(said))) return "key";
  if (status === 404 || /model_not_found|(not a |in)valid model|enable-auto-tool-choice/i.test(said)) return "model";
  if (status === 503 || status === 529) return "busy";
  return status >= 500 || status === 408 || status === 409 ? "passing" : "refused";
}
