import { FatalError, GaiaError } from "../contract/errors.js";
import { costOf, type Prices } from "../contract/prices.js";
import type { ModelInfo } from "../contract/profile.js";
import { backoff, sleep } from "../process/waiting.js";
import type { Host } from "../settings/host.js";
import type { ModelSettings } from "../settings/model.js";
import { publicUrl, type Redact, redactor } from "../settings/secrets.js";
import { FaultClient } from "./fault-client.js";
import { EndpointFault, type FaultKind, kindOf } from "./faults.js";
import { ContextOverflow, estimateTokens, type Model, type ModelReply, type ModelRequest } from "./model.js";
import { adapt, type Quirks } from "./quirks.js";
import { readCompletion } from "./reply.js";
import { asCompletion, responsesBody } from "./responses.js";

/** How often each kind of fault is tried again. The task's deadline ends the waiting in any case. */
const retries: Partial<Record<FaultKind, number>> = { busy: 12, passing: 4, unreachable: 4, crowded: 2 };

/** A model behind an OpenAI-compatible endpoint. It waits out passing faults and adapts to what is refused. */
export class ChatModel implements Model {
  readonly #client: FaultClient;
  readonly #redact: Redact;
  #quirks: Quirks;

  constructor(
    readonly info: ModelInfo,
    private readonly settings: ModelSettings & { baseUrl: string },
    host: Host,
    private readonly prices?: Prices,
  ) {
    this.#client = new FaultClient(settings, host);
    this.#redact = redactor(host);
    this.#quirks = { sampling: info.sampling, toolChoice: true, responsesApi: false };
  }

  async reply(request: ModelRequest): Promise<ModelReply> {
    const first = await this.#persist(request, {});
    const onlyThought = first.thinking && !first.text && first.calls.length === 0;
    if (!onlyThought || !["llama-server", "vllm"].includes(this.info.server)) return first;
    request.emit({ type: "note", kind: "retry", text: "The reply was thinking only. Asking again without thinking." });
    const second = await this.#persist(request, { chat_template_kwargs: { enable_thinking: false } });
    const both = (field: "completion" | "cost"): number | null => {
      const last = second.tokens[field];
      return last === null ? null : last + (first.tokens[field] ?? 0);
    };
    return {
      ...second,
      thinking: first.thinking,
      tokens: { ...second.tokens, completion: both("completion"), cost: both("cost") },
    };
  }

  async #persist(request: ModelRequest, extra: object): Promise<ModelReply> {
    for (let failures = 0; ; ) {
      const quirks = this.#quirks;
      try {
        return await this.#send(request, quirks, extra);
      } catch (fault) {
        request.signal.throwIfAborted();
        if (!(fault instanceof EndpointFault)) throw fault;
        const kind = kindOf(fault);
        const adapted = kind === "refused" ? adapt(fault, quirks) : undefined;
        if (adapted) {
          if (this.#quirks === quirks) this.#quirks = adapted.quirks;
          request.emit({ type: "note", kind: "info", text: adapted.note });
          continue;
        }
        if (++failures > (retries[kind] ?? 0)) throw this.#explain(fault, kind);
        request.emit({ type: "note", kind: "retry", text: this.#quote(fault) });
        const asked = fault.detail.retryAfter;
        await sleep(
          asked === undefined ? backoff(failures, 400, 30_000) : Math.min(asked, 3600) * 1000,
          request.signal,
        );
      }
    }
  }

  async #send(request: ModelRequest, quirks: Quirks, extra: object): Promise<ModelReply> {
    const completion = quirks.responsesApi
      ? asCompletion(
          await this.#client.send(
            "/responses",
            responsesBody(this.info.name, request, quirks.sampling),
            request.signal,
          ),
        )
      : await this.#client.send(
          "/chat/completions",
          { ...chatBody(this.info.name, request, quirks), ...extra },
          request.signal,
        );
    const reply = readCompletion(
      completion,
      request.tools.map(({ name }) => name),
    );
    const read = reply.tokens.prompt ?? 0;
    // Ollama drops the start of a prompt that is too long and says nothing.
    if (this.info.server === "ollama" && read >= 1000 && read < estimateTokens(request.messages) * 0.45) {
      throw new ContextOverflow(`Ollama read only ${read} tokens of the prompt. Raise OLLAMA_CONTEXT_LENGTH.`, read);
    }
    return { ...reply, tokens: { ...reply.tokens, cost: reply.tokens.cost ?? costOf(reply.tokens, this.prices) } };
  }

  #quote({ status, message }: EndpointFault): string {
    return this.#redact(status === undefined ? message : `${status}: ${message}`);
  }

  #explain(fault: EndpointFault, kind: FaultKind): GaiaError {
    const where = `The model's endpoint at ${publicUrl(this.settings.baseUrl)}`;
    const said = `(${this.#quote(fault)})`;
    const { keyName, apiKey } = this.settings;
    if (kind === "overflow" || kind === "crowded")
      return new ContextOverflow(`The prompt does not fit the model's window ${said}.`, fault.detail.window);
    if (kind === "key")
      return new FatalError(
        `${where} ${apiKey ? "refused the API key" : "needs an API key"} ${said}. Check ${keyName}.`,
      );
    if (kind === "credit")
      return new FatalError(`${where} reports no credit or quota left ${said}. Top up the account.`);
    if (kind === "model")
      return new FatalError(
        `${where} cannot serve "${this.info.name}" ${said}. Check --model, --base-url and the server's tool support.`,
      );
    if (kind === "unreachable") return new FatalError(`${where} cannot be reached ${said}. Is the server running?`);
    return new GaiaError(`${where} failed ${said}.`);
  }
}

function chatBody(model: string, request: ModelRequest, quirks: Quirks): object {
  const { messages, schema, seed, answerNow } = request;
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
  return {
    model,
    messages,
    ...(tools.length > 0 && { tools }),
    ...(tools.length > 0 && answerNow && quirks.toolChoice && { tool_choice: "none" }),
    ...(schema && { response_format: { type: "json_schema", json_schema: { name: "reply", schema } } }),
    ...quirks.sampling,
    ...(seed !== undefined && { seed }),
  };
}
