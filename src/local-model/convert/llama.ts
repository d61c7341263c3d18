import { z } from "zod";
import { notConvertible, readJson } from "./files.js";
import { type Metadata, type Tensor, typed } from "./gguf.js";
import { interleaveHeads } from "./numbers.js";
import { readValues, type StoredTensor } from "./safetensors.js";
import { tokenizerMetadata } from "./tokenizer.js";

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
