import { z } from "zod";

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
  const nested = bodySchema.safeParse(body).data?.error;
  if (!nested && status < 300) return undefined;
  const error = nested ?? errorSchema.safeParse(body).data;
  const said = [error?.message, error?.metadata?.raw].filter(Boolean).join(": ");
  const message = (said || (typeof body === "string" ? body : JSON.stringify(body ?? ""))).slice(0, 500);
  const realStatus = status >= 300 ? status : /^[45]\d\d$/.test(error?.code ?? "") ? Number(error?.code) : 502;
  const window = error?.n_ctx ?? (Number(/maximum context length is (\d+)/i.exec(message)?.[1]) || undefined);
  const code = `${error?.code ?? ""} ${error?.type ?? ""}`;
  return new EndpointFault(message, realStatus, { code, param: error?.param, window, retryAfter: retryAfter(headers) });
}

function retryAfter(headers: Headers | undefined): number | undefined {
  const value = headers?.get("retry-after");
  if (!value) return undefined;
  const seconds = Number.isNaN(Number(value)) ? (Date.parse(value) - Date.now()) / 1000 : Number(value);
  return seconds >= 0 ? seconds : undefined;
}

export type FaultKind =
  | "overflow"
  /** llama-server's slots share one pool, and together they filled it. */
  | "crowded"
  | "key"
  | "credit"
  | "model"
  | "busy"
  | "unreachable"
  | "passing"
  | "refused";

const overflow =
  /exceed_context_size|context_length_exceeded|maximum context length|exceeds the (available )?context|context window|prompt is too long|no user query found|input token count.*exceeds/i;

export function kindOf({ message, status, detail }: EndpointFault): FaultKind {
  const said = `${detail.code} ${message}`;
  if (status === undefined) return /ECONNREFUSED|ENOTFOUND|EHOSTUNREACH/.test(said) ? "unreachable" : "passing";
  if (overflow.test(said)) return "overflow";
  if (/context size has been exceeded/i.test(said)) return "crowded";
  if (status === 402 || /insufficient_quota/.test(said)) return "credit";
  if (status === 401 || (status < 500 && /api[ _]key/i.test(said) && status !== 429)) return "key";
  if (status === 404 || /model_not_found|not a valid model|enable-auto-tool-choice/i.test(said)) return "model";
  if (status === 429 || status === 503) return "busy";
  return status >= 500 || status === 408 || status === 409 ? "passing" : "refused";
}
