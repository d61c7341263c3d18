import { randomInt } from "node:crypto";
import type { GrammarState, LlamaContextSequence, Sampling, Token } from "../llama.js";
import type { PrefixCache } from "./prefix-cache.js";
import type { ChatRequest } from "./request.js";

interface Job {
  request: ChatRequest;
  prompt: Token[];
  /** How many of the prompt's tokens come before the last message's text. */
  prefix: number;
  grammar: GrammarState | undefined;
  store: PrefixCache | undefined;
}

export interface Listener {
  signal: AbortSignal;
  onText(text: string): void;
}

export interface Completion {
  text: string;
  finishReason: "stop" | "length";
  /** As llama-server names them: prompt tokens reused, prompt tokens read, and tokens written. */
  timings: { cache_n: number; prompt_n: number; prompt_ms: number; predicted_n: number; predicted_ms: number };
}

/** Writes one reply. The caller must have the sequence to itself, and a prompt that is shorter than the window. */
export async function generate(sequence: LlamaContextSequence, job: Job, listener: Listener): Promise<Completion> {
  listener.signal.throwIfAborted();
  const started = performance.now();
  const cached = await readPrompt(sequence, job, listener.signal);
  const reply = new ReplyText(job.request.stop ?? [], listener.onText);
  const asked = job.request.max_completion_tokens ?? job.request.max_tokens ?? -1;
  // One token more than the room left, and node-llama-cpp would drop the start of the conversation without a word.
  const limit = Math.min(asked < 0 ? Infinity : asked, sequence.contextSize - job.prompt.length);
  const written: Token[] = [];
  let decoded = 0;
  let firstTokenAt: number | undefined;
  let ended = false;

  const options = { ...sampling(job.request), grammarEvaluationState: job.grammar, yieldEogToken: true };
  for await (const token of sequence.evaluate(job.prompt.slice(sequence.nextTokenIndex), options)) {
    listener.signal.throwIfAborted();
    firstTokenAt ??= performance.now();
    written.push(token);
    ended = sequence.model.isEogToken(token);
    if (ended) break;
    // With a grammar, a control token counts by its spelling, so it has to be spelled.
    const piece = sequence.model.detokenize(written.slice(decoded), !!job.grammar, written.slice(0, decoded));
    // A character can take up to four tokens, and shows as U+FFFD until its last.
    if (!piece.endsWith("\ufffd") || written.length - decoded >= 16) {
      reply.add(piece);
      decoded = written.length;
    }
    if (reply.stopped || written.length >= limit) break;
  }
  reply.end();

  firstTokenAt ??= performance.now();
  const timings = {
    cache_n: cached,
    prompt_n: job.prompt.length - cached,
    prompt_ms: Math.round(firstTokenAt - started),
    predicted_n: written.length,
    predicted_ms: Math.round(performance.now() - firstTokenAt),
  };
  return { text: reply.text, finishReason: ended || reply.stopped ? "stop" : "length", timings };
}

/** Keeps what the prompt shares with the last one, and reads all but the last batch of the rest. */
async function readPrompt(sequence: LlamaContextSequence, job: Job, signal: AbortSignal): Promise<number> {
  const { prompt, prefix, store } = job;
  // The last token is always read, because the first token of the reply comes from it.
  await sequence.adaptStateToTokens(prompt.slice(0, -1), false);
  const cached = sequence.nextTokenIndex;
  const { batchSize } = sequence.context;
  // The engine cannot be interrupted within a call, so each call gets one batch.
  const readBatch = async (end: number): Promise<void> => {
    const from = sequence.nextTokenIndex;
    await sequence.evaluateWithoutGeneratingNewTokens(prompt.slice(from, Math.min(from + batchSize, end)));
    signal.throwIfAborted();
  };
  if (store?.wants(prefix, cached)) {
    while (sequence.nextTokenIndex < prefix) await readBatch(prefix);
    await store.save();
  }
  while (prompt.length - sequence.nextTokenIndex > batchSize) await readBatch(prompt.length);
  return cached;
}

/** llama-server's defaults. node-llama-cpp's default seed is the clock's second, which would repeat samples. */
function sampling(request: ChatRequest): Sampling {
  const seed = request.seed ?? -1;
  return {
    temperature: request.temperature ?? 0.8,
    topP: request.top_p ?? 0.95,
    topK: Math.max(0, request.top_k ?? 40),
    seed: seed < 0 ? randomInt(2 ** 31) : seed % (2 ** 32 - 1),
  };
}

/** A reply as it grows. Text that may turn out to be a stop string is held back from `onText`. */
export class ReplyText {
  text = "";
  stopped = false;
  private sent = 0;
  private readonly stops: string[];

  constructor(
    stops: string[],
    private readonly onText: (text: string) => void,
  ) {
    this.stops = stops.filter(Boolean);
  }

  add(piece: string): void {
    this.text += piece;
    const found = this.stops.map((stop) => this.text.indexOf(stop, this.sent)).filter((at) => at >= 0);
    this.stopped ||= found.length > 0;
    this.text = this.text.slice(0, Math.min(this.text.length, ...found));
    let safe = this.sent;
    while (safe < this.text.length && !this.stops.some((stop) => stop.startsWith(this.text.slice(safe)))) safe++;
    this.send(safe);
  }

  end(): void {
    this.send(this.text.length);
  }

  private send(upTo: number): void {
    if (upTo > this.sent) this.onText(this.text.slice(this.sent, upTo));
    this.sent = upTo;
  }
}
