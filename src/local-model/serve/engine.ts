import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Template } from "@huggingface/jinja";
import { attempt } from "es-toolkit";
import pLimit from "p-limit";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import type { LocalModelSettings } from "../../core/settings/local-model.js";
import type { GrammarState, Llama, LlamaContext, LlamaContextSequence, LlamaCpp, LlamaModel, Token } from "../llama.js";
import type { ModelFile } from "../source.js";
import { type Completion, generate, type Listener } from "./generate.js";
import { badSchema, grammarFor } from "./grammar.js";
import { type PrefixCache, restorePrefix } from "./prefix-cache.js";
import { type ChatRequest, type Message, RequestError } from "./request.js";

export interface Engine extends ModelFile {
  window: number;
  /** Such as `llama.cpp b1234, cpu, threads: 4`. The device is `cpu`, or the kind of GPU that holds some of the model. */
  build: string;
  /** Refuses a bad request at once. The function that it gives waits for the model's one slot, then writes the reply. */
  accept(request: ChatRequest): Promise<(listener: Listener) => Promise<Completion>>;
}

type LoadEngine = (file: ModelFile, cache: string) => Promise<Engine>;

const DEFAULT_WINDOW = { min: 4096, max: 16_384 };

/** No text has more characters to a token over a whole window, so a longer one is refused without tokenising it. */
const MAX_CHARS_PER_TOKEN = 64;

type Prompter = (messages: Message[], variables?: Record<string, unknown> | null) => Token[];

const chatMl =
  "{% for message in messages %}{{ '<|im_start|>' + message.role + '\n' + message.content + '<|im_end|>\n' }}" +
  "{% endfor %}{{ '<|im_start|>assistant\n' }}";
const CONTROL_TOKEN_TYPE = 3;

/** A noncharacter that marks where the prompt is tokenised in two. */
const SPLIT_MARK = "\uffff";

/** Gives the function that loads a model. `cache` is the Hub's cache folder. */
export async function startLlama(library: LlamaCpp, settings: LocalModelSettings): Promise<LoadEngine> {
  const options = { build: "never", gpu: settings.gpu && "auto", logLevel: "error", progressLogs: false } as const;
  const llama = await library.getLlama(options).catch((error: unknown) => {
    throw new GaiaError(`node-llama-cpp has no build of llama.cpp that runs on this machine (${messageOf(error)}).`);
  });
  // Left alone it runs four threads on two cores, and they spend their time waiting for each other.
  llama.maxThreads = settings.threads ?? Math.min(availableParallelism(), Math.max(4, llama.cpuMathCores));

  return async (file, cache) => {
    const logged: string[] = [];
    llama.logger = (_, line) => logged.push(line.trim());
    try {
      const sequence = (await loadContext(llama, file.path, settings.window)).getSequence();
      // A saved state lacks the checkpoints that recurrent and sliding-window models need.
      const keeps = settings.keepPrefix && !sequence.needsCheckpoints;
      const store = keeps ? await restorePrefix(sequence, file.path, join(cache, "gaia-prompts")) : undefined;
      return engineOf(library, file, sequence, store);
    } catch (error) {
      throw new GaiaError(`Cannot load ${file.path}: ${logged[0] ?? messageOf(error)}`);
    } finally {
      llama.logger = () => {};
    }
  };
}

async function loadContext(llama: Llama, modelPath: string, window: number | undefined): Promise<LlamaContext> {
  const fitContext = { contextSize: window ?? DEFAULT_WINDOW.max };
  const model = await llama.loadModel({ modelPath, gpuLayers: { fitContext } });
  const fit = (size: number): number => Math.min(size, model.trainContextSize);
  return model.createContext({
    contextSize: window ? fit(window) : { min: fit(DEFAULT_WINDOW.min), max: fit(DEFAULT_WINDOW.max) },
    threads: llama.maxThreads,
    // On a CPU, flash attention reads the short turns of an agent at half the speed.
    ...(model.gpuLayers === 0 && { flashAttention: false }),
    // A disconnect is noticed between batches, and a small CPU takes seconds over each.
    batchSize: model.gpuLayers > 0 ? 512 : 128,
  });
}

function engineOf(library: LlamaCpp, file: ModelFile, sequence: LlamaContextSequence, store?: PrefixCache): Engine {
  const { context } = sequence;
  const { model, contextSize: window } = context;
  const prompter = prompterFor(model);
  const inTurn = pLimit(1);

  const bind = async (schema: unknown): Promise<GrammarState> => {
    const grammar = await model.llama.createGrammar({ grammar: grammarFor(schema) }).catch((error: unknown) => {
      throw badSchema(messageOf(error));
    });
    return new library.LlamaGrammarEvaluationState({ model, grammar });
  };

  const accept: Engine["accept"] = async (request) => {
    const characters = request.messages.reduce((sum, { content }) => sum + content.length, 0);
    if (characters > window * MAX_CHARS_PER_TOKEN) throw overflow(Math.ceil(characters / 4), window);
    const prompt = prompter(request.messages, request.chat_template_kwargs);
    if (prompt.length >= window) throw overflow(prompt.length, window);
    const grammar = request.response_format ? await bind(request.response_format) : undefined;
    const job = { request, prompt, prefix: prefixLength(prompter, request, prompt), grammar, store };
    return (listener) => inTurn(() => generate(sequence, job, listener));
  };

  const device = (model.gpuLayers > 0 && model.llama.gpu) || "cpu";
  const build = `llama.cpp ${model.llama.llamaCppRelease.release}, ${device}, threads: ${context.idealThreads}`;
  return { ...file, window, build, accept };
}

function overflow(tokens: number, window: number): RequestError {
  const message = `request (${tokens} tokens) exceeds the available context size (${window} tokens)`;
  return new RequestError(message, 400, "exceed_context_size_error", { n_prompt_tokens: tokens, n_ctx: window });
}

function prompterFor(model: LlamaModel): Prompter {
  const { chat_template, ggml } = model.fileInfo.metadata.tokenizer;
  const template = new Template(chat_template ?? chatMl);
  const controls = ggml.tokens.filter((text, id) => ggml.token_type[id] === CONTROL_TOKEN_TYPE && text.length > 1);
  const { bos, bosString, eosString, shouldPrependBosToken } = model.tokens;
  const fixed = { add_generation_prompt: true, bos_token: bosString ?? "", eos_token: eosString ?? "" };

  // A page that spells out `<|im_end|>` must not end its turn: a mark inside keeps it ordinary text.
  const asText = (content: string): string =>
    controls.reduce(
      (text, control) => text.split(control).join(control.slice(0, 1) + SPLIT_MARK + control.slice(1)),
      content.replaceAll(SPLIT_MARK, ""),
    );

  return (messages, variables) => {
    const turns = messages.map(({ role, content }) => ({ role, content: asText(content) }));
    const [error, text] = attempt(() => template.render({ ...variables, ...fixed, messages: turns }));
    if (text === null) throw new RequestError(`The model's chat template refuses these messages: ${messageOf(error)}`);
    const tokens = text.split(SPLIT_MARK).flatMap((part) => model.tokenize(part, true));
    return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  };
}

/** How many tokens of `prompt` would be the same whatever the last message said. Always fewer than all. */
function prefixLength(prompter: Prompter, request: ChatRequest, prompt: Token[]): number {
  const last = request.messages.length - 1;
  const messages = request.messages.map((message, at) => (at === last ? { ...message, content: "" } : message));
  const blank = prompter(messages, request.chat_template_kwargs);
  return prompt.findIndex((token, at) => token !== blank[at] || at === prompt.length - 1);
}
