import { z } from "zod";
import { notConvertible, readJson, readText } from "./files.js";
import { type Metadata, type Tensor, typed } from "./gguf.js";
import { interleaveHeads } from "./numbers.js";
import { readValues, type StoredTensor } from "./safetensors.js";

const count = z.int().min(1).max(100e6);
const rope = z.object({
  rope_type: z.enum(["default", "llama3"]),
  rope_theta: z.number().optional(),
  factor: z.number().default(8),
  low_freq_factor: z.number().default(1),
  high_freq_factor: z.number().default(4),
  original_max_position_embeddings: count.default(8192),
});
const configFile = z
  .object({
    model_type: z.literal("llama", { error: ({ input }) => `it is ${JSON.stringify(input)}, not "llama"` }),
    vocab_size: count.max(1e6),
    hidden_size: count,
    intermediate_size: count,
    num_hidden_layers: count.max(512),
    num_attention_heads: count,
    num_key_value_heads: count.nullish(),
    head_dim: count.nullish(),
    max_position_embeddings: count,
    rms_norm_eps: z.number(),
    rope_theta: z.number().default(10_000),
    tie_word_embeddings: z.boolean().default(false),
    // Transformers 5 renamed the first to the second, and moved `rope_theta` into it.
    rope_scaling: rope.nullish(),
    rope_parameters: rope.nullish(),
  })
  .transform((config) => ({
    ...config,
    head_dim: config.head_dim ?? config.hidden_size / config.num_attention_heads,
    rope_theta: config.rope_parameters?.rope_theta ?? config.rope_theta,
    rope_scaling: config.rope_parameters ?? config.rope_scaling,
  }));
type Config = z.infer<typeof configFile>;

const FILE_TYPE_Q8_0 = 7;
const VALUES_PER_CHUNK = 1 << 21;

const layerNames = {
  input_layernorm: "attn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  post_attention_layernorm: "ffn_norm",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};

const step = z.object({ type: z.string(), pattern: z.object({ Regex: z.string().optional() }).optional() });
const tokenizerFile = z.object({
  added_tokens: z.array(z.object({ id: z.int(), content: z.string(), special: z.boolean() })).default([]),
  pre_tokenizer: step.extend({ pretokenizers: z.array(step).optional() }).nullish(),
  post_processor: z.unknown().optional(),
  model: z.object({
    type: z.literal("BPE"),
    vocab: z.record(z.string(), z.int()),
    merges: z.array(z.union([z.string(), z.array(z.string()).transform((pair) => pair.join(" "))])),
  }),
});
type TokenizerFile = z.infer<typeof tokenizerFile>;

const token = z.union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)]).nullish();
const settingsFile = z.object({
  bos_token: token,
  eos_token: token,
  add_bos_token: z.boolean().nullish(),
  chat_template: z.string().optional().catch(undefined),
});

const tokenType = { normal: 1, control: 3, userDefined: 4, unused: 5 };
const llama3Split = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** llama.cpp's names for the ways to split text before merging. A wrong one would quietly spoil every prompt. */
const splitters = new Map([
  ["ByteLevel", "gpt-2"],
  ["Digits ByteLevel", "smollm"],
  [`${llama3Split} ByteLevel`, "llama-bpe"],
]);

/** Reads only the small files, so that a model that cannot be converted is refused before its weights are fetched. */
export async function describeLlama(folder: string): Promise<{ config: Config; metadata: Metadata }> {
  const config = await readJson(folder, "config.json", configFile);
  const metadata = {
    "general.architecture": typed.text("llama"),
    "general.file_type": typed.count(FILE_TYPE_Q8_0),
    "general.quantization_version": typed.count(2),
    "llama.vocab_size": typed.count(config.vocab_size),
    "llama.context_length": typed.count(config.max_position_embeddings),
    "llama.embedding_length": typed.count(config.hidden_size),
    "llama.feed_forward_length": typed.count(config.intermediate_size),
    "llama.block_count": typed.count(config.num_hidden_layers),
    "llama.attention.head_count": typed.count(config.num_attention_heads),
    "llama.attention.head_count_kv": typed.count(config.num_key_value_heads ?? config.num_attention_heads),
    "llama.attention.key_length": typed.count(config.head_dim),
    "llama.attention.value_length": typed.count(config.head_dim),
    "llama.attention.layer_norm_rms_epsilon": typed.float(config.rms_norm_eps),
    "llama.rope.dimension_count": typed.count(config.head_dim),
    "llama.rope.freq_base": typed.float(config.rope_theta),
    ...(await tokenizerMetadata(folder, config.vocab_size)),
  };
  return { config, metadata };
}

export function llamaTensors(config: Config, stored: StoredTensor[]): Tensor[] {
  const bias = stored.find(({ name }) => name.endsWith(".bias"));
  if (bias) throw notConvertible(`it has biases, such as ${bias.name}`);
  const tensors = tensorNames(config).map(([from, to]): Tensor => {
    const tensor = stored.find(({ name }) => name === `${from}.weight`);
    if (!tensor) throw notConvertible(`its weights lack ${from}.weight`);
    return { name: `${to}.weight`, shape: tensor.shape, values: () => rowsOf(tensor, config.head_dim) };
  });
  return [...tensors, ...ropeFactors(config)];
}

function tensorNames(config: Config): string[][] {
  const layers = Array.from({ length: config.num_hidden_layers }, (_, layer) =>
    Object.entries(layerNames).map(([from, to]) => [`model.layers.${layer}.${from}`, `blk.${layer}.${to}`]),
  );
  const output = config.tie_word_embeddings ? [] : [["lm_head", "output"]];
  return [["model.embed_tokens", "token_embd"], ...layers.flat(), ["model.norm", "output_norm"], ...output];
}

/** Each piece holds whole heads. Small pieces keep memory flat and let the process notice that its parent is gone. */
async function* rowsOf(tensor: StoredTensor, headSize: number): AsyncIterable<Float32Array> {
  const [rows = 1, columns = 1] = tensor.shape;
  const step = headSize * Math.ceil(VALUES_PER_CHUNK / columns / headSize);
  for (let row = 0; row < rows; row += step) {
    const values = await readValues(tensor, row * columns, Math.min(step, rows - row) * columns);
    yield /\.[qk]_proj\./.test(tensor.name) ? interleaveHeads(values, columns, headSize) : values;
  }
}

/** Llama 3.1 and later stretch their slow rotations. llama.cpp takes the stretch of each as a tensor. */
function ropeFactors({ rope_scaling: scaling, rope_theta, head_dim }: Config): Tensor[] {
  if (scaling?.rope_type !== "llama3") return [];
  const factors = Float32Array.from({ length: head_dim / 2 }, (_, pair) => {
    const turns = scaling.original_max_position_embeddings / (2 * Math.PI * rope_theta ** ((2 * pair) / head_dim));
    const position = (turns - scaling.low_freq_factor) / (scaling.high_freq_factor - scaling.low_freq_factor);
    const kept = Math.min(1, Math.max(0, position));
    return 1 / ((1 - kept) / scaling.factor + kept);
  });
  return [{ name: "rope_freqs.weight", shape: [factors.length], values: () => [factors] }];
}

async function tokenizerMetadata(folder: string, vocabularySize: number): Promise<Metadata> {
  const tokenizer = await readJson(folder, "tokenizer.json", tokenizerFile);
  const settings = await readJson(folder, "tokenizer_config.json", settingsFile);
  const { tokens, types } = vocabulary(tokenizer, vocabularySize);
  const template = (await readText(folder, "chat_template.jinja")) ?? settings.chat_template;
  const idOf = (name: string, text: string | null | undefined): Metadata =>
    text && tokens.includes(text) ? { [`tokenizer.ggml.${name}_token_id`]: typed.count(tokens.indexOf(text)) } : {};
  const addsBos = settings.add_bos_token ?? JSON.stringify(tokenizer.post_processor ?? null).includes("SpecialToken");
  return {
    "tokenizer.ggml.model": typed.text("gpt2"),
    "tokenizer.ggml.pre": typed.text(splitterOf(tokenizer)),
    "tokenizer.ggml.tokens": typed.texts(tokens),
    "tokenizer.ggml.token_type": typed.integers(types),
    "tokenizer.ggml.merges": typed.texts(tokenizer.model.merges),
    "tokenizer.ggml.add_bos_token": typed.flag(addsBos),
    ...idOf("bos", settings.bos_token),
    ...idOf("eos", settings.eos_token),
    ...(template ? { "tokenizer.chat_template": typed.text(template) } : {}),
  };
}

function splitterOf({ pre_tokenizer }: TokenizerFile): string {
  const steps = pre_tokenizer ? (pre_tokenizer.pretokenizers ?? [pre_tokenizer]) : [];
  const name = splitters.get(steps.map(({ type, pattern }) => pattern?.Regex ?? type).join(" "));
  if (name === undefined) throw notConvertible("its tokenizer is not that of GPT-2, SmolLM or Llama 3");
  return name;
}

function vocabulary(tokenizer: TokenizerFile, size: number): { tokens: string[]; types: number[] } {
  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const types = tokens.map(() => tokenType.unused);
  const place = (id: number, text: string, type: number): void => {
    if (id < 0 || id >= size) throw notConvertible(`its tokenizer has more than the ${size} tokens of config.json`);
    tokens[id] = text;
    types[id] = type;
  };
  for (const [text, id] of Object.entries(tokenizer.model.vocab)) place(id, text, tokenType.normal);
  for (const { id, content, special } of tokenizer.added_tokens) {
    place(id, content, special ? tokenType.control : tokenType.userDefined);
  }
  return { tokens, types };
}
