import type { AttemptContext } from "../contract/attempt.js";
import { estimateTokens, isSelfHosted, type Model, type ModelReply, type Prompt } from "../contract/model.js";
import type { ModelInfo } from "../contract/profile.js";
import type { Host } from "../settings/host.js";
import type { Address, ModelSettings } from "../settings/model.js";
import type { Dialect } from "./adapters/adapter.js";
import { encodeJson } from "./adapters/encode.js";
import { adapters } from "./adapters/index.js";
import type { PriceSources } from "./endpoint/billing.js";
import { Endpoint, type EndpointRequest } from "./endpoint/endpoint.js";
import { merged } from "./extra-body.js";
import { adapt, type Quirks } from "./quirks.js";
import { traceRequest } from "./tracing.js";

const MAX_ADAPTATIONS = 8;

const CHECK: Prompt = { messages: [{ role: "user", text: "Reply with OK." }], tools: [] };

const FLAWS = {
  error: { kind: "broken", said: "The reply broke off with an error." },
  malformed: { kind: "generation", said: "The model wrote a tool call that the server could not read." },
  refusal: { kind: "refused", said: "The model declined, for reasons of content." },
} as const;

/** A model behind an endpoint, in any wire format. It adapts to what is refused. */
export class EndpointModel implements Model {
  readonly endpoint: Endpoint;
  #quirks: Quirks;

  constructor(
    readonly info: ModelInfo,
    readonly settings: ModelSettings & Address & Pick<Dialect, "family">,
    host: Host,
    prices: Omit<PriceSources, "model">,
  ) {
    // One's own server costs nothing to ask twice, and parses tool calls better from a whole reply.
    const isOwn = isSelfHosted(info.server);
    this.#quirks = { api: settings.api, sampling: info.sampling, without: isOwn ? ["stream"] : [] };
    this.endpoint = new Endpoint({
      ...prices,
      model: info.name,
      address: settings,
      host,
      isSlow: isOwn || info.sampling.service_tier === "flex" || (info.sampling.reasoning_effort ?? "none") !== "none",
      check: () => this.#requestFor(CHECK, () => {}),
    });
  }

  /** What it takes to pass is kept only once a request has passed with it, so that a wrong guess spoils no other task. */
  async reply(prompt: Prompt, context: AttemptContext): Promise<ModelReply> {
    const request = this.#requestFor(prompt, context.emit);
    const reply = await this.endpoint.send(request, context);
    request.keepAdaptations();
    return reply;
  }

  #requestFor(given: Prompt, emit: AttemptContext["emit"]): EndpointRequest<ModelReply> & { keepAdaptations(): void } {
    const { name: model, server } = this.info;
    const { family, extraBody, isApiFixed } = this.settings;
    const known = this.#quirks;
    let [quirks, prompt, sent]: [Quirks, Prompt, Buffer] = [known, given, Buffer.alloc(0)];
    const notes: string[] = [];
    return {
      purpose: given.purpose,
      write: () => {
        const adapter = adapters[quirks.api];
        sent = encodeJson(merged(adapter.write(prompt, { model, server, family, ...quirks }), extraBody));
        traceRequest(prompt, emit, { family, without: quirks.without });
        return { route: quirks.api, body: sent, read: adapter.read, isQueued: quirks.sampling.service_tier === "flex" };
      },
      adapt: (failure) => {
        const adaptation = notes.length < MAX_ADAPTATIONS && adapt({ failure, quirks, prompt, sent, isApiFixed });
        if (!adaptation) return false;
        notes.push(adaptation.note);
        quirks = adaptation.quirks ?? quirks;
        prompt = { ...prompt, messages: adaptation.messages ?? prompt.messages };
        return true;
      },
      flawIn: ({ cut, tokens: { prompt: read } }) => {
        // Ollama drops the start of a prompt that is too long and says nothing.
        if (server === "ollama" && read && read >= 1000 && read < estimateTokens(prompt.messages) * 0.45) {
          const said = `Ollama read only ${read} tokens of the prompt. Raise OLLAMA_CONTEXT_LENGTH.`;
          return { kind: "overflow", said, window: read };
        }
        return cut && cut !== "length" ? FLAWS[cut] : undefined;
      },
      keepAdaptations: () => {
        if (this.#quirks === known) this.#quirks = quirks;
        const used = { model, api: quirks.api, ...quirks.sampling };
        for (const text of notes) emit({ type: "note", kind: "adapted", text, sent: used });
      },
    };
  }
}
