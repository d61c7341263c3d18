import { ContextOverflow, estimateTokens, type Model, type ModelReply, type ModelRequest } from "../contract/model.js";
import type { ModelInfo } from "../contract/profile.js";
import type { Host } from "../settings/host.js";
import type { Api, Endpoint, ModelSettings } from "../settings/model.js";
import type { Post } from "./adapters/adapter.js";
import { encodeJson, recycle } from "./adapters/encode.js";
import { adapters } from "./adapters/index.js";
import { traceRequest } from "./context.js";
import { merged } from "./extra-body.js";
import { EndpointFault } from "./faults.js";
import { adapt, type Quirks } from "./quirks.js";

const MAX_ADAPTATIONS = 8;

/** A model behind an endpoint, in any wire format. It adapts to what is refused, and rejects with an EndpointFault. */
export class EndpointModel implements Model {
  readonly #posts = new Map<Api, Promise<Post>>();
  #quirks: Quirks;

  constructor(
    readonly info: ModelInfo,
    private readonly settings: ModelSettings & Endpoint & { isClaude: boolean },
    private readonly host: Host,
  ) {
    this.#quirks = { api: settings.api, sampling: info.sampling, without: [] };
  }

  /** What it takes to pass is kept only once a request has passed with it, so that a wrong guess spoils no other task. */
  async reply(given: ModelRequest): Promise<ModelReply> {
    const known = this.#quirks;
    let [quirks, request] = [known, given];
    const notes: string[] = [];
    for (;;) {
      const sent = this.#write(request, quirks);
      traceRequest(request, { isClaude: this.settings.isClaude, without: quirks.without });
      try {
        const reply = await this.#send(sent, quirks.api, request);
        recycle(sent);
        if (this.#quirks === known) this.#quirks = quirks;
        const used = { model: this.info.name, api: quirks.api, ...quirks.sampling };
        for (const text of notes) request.emit({ type: "note", kind: "adapted", text, sent: used });
        return reply;
      } catch (fault) {
        if (!(fault instanceof EndpointFault) || notes.length >= MAX_ADAPTATIONS) throw fault;
        const adaptation = adapt({ fault, quirks, request, sent, isApiFixed: this.settings.isApiFixed });
        if (!adaptation) throw fault;
        notes.push(adaptation.note);
        quirks = adaptation.quirks ?? quirks;
        request = { ...request, messages: adaptation.messages ?? request.messages };
      }
    }
  }

  #write(request: ModelRequest, { api, sampling, without }: Quirks): Buffer {
    const { name: model, server } = this.info;
    const { isClaude, extraBody } = this.settings;
    const body = adapters[api].write(request, { model, server, isClaude, sampling, without });
    return encodeJson(merged(body, extraBody));
  }

  async #send(body: Buffer, api: Api, { messages, signal }: ModelRequest): Promise<ModelReply> {
    const post = this.#posts.get(api) ?? adapters[api].open(this.settings, this.host);
    this.#posts.set(api, post);
    const { data, headers } = await (await post)(body, signal);
    const reply = adapters[api].read(data);
    if (!reply) throw new EndpointFault(`The reply is not in the "${api}" format.`, 502);
    const read = reply.tokens.prompt ?? 0;
    // Ollama drops the start of a prompt that is too long and says nothing.
    if (this.info.server === "ollama" && read >= 1000 && read < estimateTokens(messages) * 0.45) {
      throw new ContextOverflow(`Ollama read only ${read} tokens of the prompt. Raise OLLAMA_CONTEXT_LENGTH.`, read);
    }
    // LiteLLM says 0 for a model that it has no price for.
    const cost = reply.tokens.cost ?? (Number(headers.get("x-litellm-response-cost")) || null);
    return { ...reply, tokens: { ...reply.tokens, cost } };
  }
}
