/** What we use of node-llama-cpp, at the version in assets/engine-lock.json. It is fetched on first use, types and all. */
export interface LlamaCpp {
  getLlama(options: { build: "never"; gpu: "auto" | false; logLevel: "error"; progressLogs: boolean }): Promise<Llama>;
  /** The best first, and `false` for the CPU. */
  getLlamaGpuTypes(include: "supported"): Promise<(string | false)[]>;
  LlamaGrammarEvaluationState: new (options: { model: LlamaModel; grammar: object }) => GrammarState;
}

export type Token = number;
export type GrammarState = object;

export interface Llama {
  gpu: string | false;
  maxThreads: number;
  cpuMathCores: number;
  llamaCppRelease: { release: string };
  logger: (level: string, line: string) => void;
  loadModel(options: { modelPath: string; gpuLayers: { fitContext: { contextSize: number } } }): Promise<LlamaModel>;
  createGrammar(options: { grammar: string }): Promise<object>;
}

export interface LlamaModel {
  llama: Llama;
  gpuLayers: number;
  trainContextSize: number;
  fileInfo: { metadata: { tokenizer: { chat_template?: string; ggml: { tokens: string[]; token_type: number[] } } } };
  tokens: { bos: Token | null; bosString: string | null; eosString: string | null; shouldPrependBosToken: boolean };
  tokenize(text: string, specialTokens: boolean): Token[];
  detokenize(tokens: Token[], specialTokens: boolean, lastTokens: Token[]): string;
  isEogToken(token: Token): boolean;
  createContext(options: {
    contextSize: number | { min: number; max: number };
    threads: number;
    flashAttention?: boolean;
    batchSize: number;
  }): Promise<LlamaContext>;
}

export interface LlamaContext {
  model: LlamaModel;
  contextSize: number;
  batchSize: number;
  idealThreads: number;
  flashAttention: boolean | "auto";
  getSequence(): LlamaContextSequence;
}

export interface Sampling {
  temperature: number;
  topP: number;
  topK: number;
  seed: number;
}

export interface LlamaContextSequence {
  context: LlamaContext;
  model: LlamaModel;
  contextSize: number;
  nextTokenIndex: number;
  needsCheckpoints: boolean;
  evaluate(
    tokens: Token[],
    options: Sampling & { grammarEvaluationState: GrammarState | undefined; yieldEogToken: boolean },
  ): AsyncIterable<Token>;
  evaluateWithoutGeneratingNewTokens(tokens: Token[]): Promise<void>;
  adaptStateToTokens(tokens: Token[], allowShift: boolean): Promise<void>;
  clearHistory(): Promise<void>;
  saveStateToFile(path: string): Promise<unknown>;
  loadStateFromFile(path: string, options: { acceptRisk: true }): Promise<void>;
}
