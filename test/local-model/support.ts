import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { convertOnce } from "../../src/local-model/convert/convert.js";
import { loadLlamaCpp } from "../../src/local-model/install.js";
import { startLocalModel } from "../../src/local-model/start.js";
import { tempFolder } from "../support/files.js";
import { serve } from "../support/http.js";
import { purpleOf } from "../support/settings.js";

/** The tests' caches all link to one engine, which the first run on a machine fetches. */
const sharedCache = process.env.GAIA_CI_CACHE ?? join(homedir(), ".cache/gaia-agentbeats-ci");

export async function fetchEngine() {
  await loadLlamaCpp(false, { cache: sharedCache, env: process.env, onProgress() {} });
}

const template =
  "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}" +
  "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}";

/** One token for each byte, spelled as GPT-2 does, so that a prompt's length is known. */
function byteTokenizer() {
  let moved = 0;
  const isPrintable = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  const bytes = Array.from({ length: 256 }, (_, byte) =>
    String.fromCodePoint(isPrintable(byte) ? byte : 256 + moved++),
  );
  return {
    added_tokens: ["<|im_start|>", "<|im_end|>"].map((content, at) => ({ id: 257 + at, content, special: true })),
    pre_tokenizer: { type: "Sequence", pretokenizers: [{ type: "Digits" }, { type: "ByteLevel" }] },
    model: { type: "BPE", vocab: Object.fromEntries([...bytes, "qq"].map((text, id) => [text, id])), merges: ["q q"] },
  };
}

export function safetensors(tensors) {
  let end = 0;
  const header = { __metadata__: { format: "pt" } };
  for (const [name, { shape, values, dtype = "F32" }] of Object.entries(tensors)) {
    header[name] = { dtype, shape, data_offsets: [end, end + values.byteLength] };
    end += values.byteLength;
  }
  const json = Buffer.from(JSON.stringify(header));
  const data = Object.values(tensors).map(({ values }) => Buffer.from(values.buffer));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, ...data]);
}

/** The seeded random weights of a Llama with one layer. */
export function tinyWeights() {
  let state = 1;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return (state / 2147483647 - 0.5) / 2;
  };
  const matrix = (rows, columns) => ({
    shape: [rows, columns],
    values: new Float32Array(rows * columns).map(random),
  });
  const norm = () => ({ shape: [64], values: new Float32Array(64).fill(1) });
  return {
    "model.embed_tokens.weight": matrix(260, 64),
    "model.layers.0.input_layernorm.weight": norm(),
    "model.layers.0.self_attn.q_proj.weight": matrix(64, 64),
    "model.layers.0.self_attn.k_proj.weight": matrix(32, 64),
    "model.layers.0.self_attn.v_proj.weight": matrix(32, 64),
    "model.layers.0.self_attn.o_proj.weight": matrix(64, 64),
    "model.layers.0.post_attention_layernorm.weight": norm(),
    "model.layers.0.mlp.gate_proj.weight": matrix(64, 64),
    "model.layers.0.mlp.up_proj.weight": matrix(64, 64),
    "model.layers.0.mlp.down_proj.weight": matrix(64, 64),
    "model.norm.weight": norm(),
    "lm_head.weight": matrix(260, 64),
  };
}

/** The files of a tiny Llama that writes nonsense, by name. */
export function tinyLlama({ config = {}, tokenizer = {} } = {}) {
  return {
    "config.json": JSON.stringify({
      model_type: "llama",
      vocab_size: 260,
      hidden_size: 64,
      intermediate_size: 64,
      num_hidden_layers: 1,
      num_attention_heads: 2,
      num_key_value_heads: 1,
      max_position_embeddings: 512,
      rms_norm_eps: 1e-5,
      ...config,
    }),
    "tokenizer.json": JSON.stringify({ ...byteTokenizer(), ...tokenizer }),
    "tokenizer_config.json": JSON.stringify({
      bos_token: "<|im_start|>",
      eos_token: { content: "<|im_end|>" },
      chat_template: template,
    }),
    "model.safetensors": safetensors(tinyWeights()),
  };
}

export function writeModel(files, folder = join(tempFolder(), "tiny")) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

export async function converted(files = tinyLlama()) {
  const path = join(tempFolder(), "tiny.gguf");
  await convertOnce(writeModel(files), path, () => {});
  return path;
}

export async function tinyGguf() {
  return readFileSync(await converted());
}

/** A Hub with these repositories, which refuses all others. `send(path, bytes, response)` may take over a download. */
export function serveHub(repos, send = (_path, bytes, response) => response.end(bytes)) {
  return serve(({ url }, response) => {
    const [, repo, action, path] = /^(?:\/api\/models)?\/([^/]+\/[^/]+)\/(\w+)\/\w+\/?([^?]*)/.exec(url) ?? [];
    const files = repos[repo];
    if (!files) return response.writeHead(403).end();
    if (action === "revision") return { sha: "a".repeat(40) };
    if (action === "resolve") return void send(path, Buffer.from(files[path]), response);
    return Object.entries(files).map(([path, content]) => {
      const size = Buffer.byteLength(content);
      return { type: "file", path, size, lfs: { oid: createHash("sha256").update(content).digest("hex"), size } };
    });
  });
}

export function modelEnv(settings = {}, cache = tempFolder()) {
  symlinkSync(join(sharedCache, "gaia-engine"), join(cache, "gaia-engine"), "junction");
  const hub = settings.HF_ENDPOINT ? { HF_HUB_OFFLINE: "0" } : { HF_HUB_OFFLINE: "1" };
  return { HF_HUB_CACHE: cache, GAIA_MODEL_THREADS: "1", GAIA_MODEL_GPU: "0", ...hub, ...settings };
}

/** Starts a model for one test. `said` collects its notices. */
export async function started(source, env, { said = [], signal = new AbortController().signal } = {}) {
  const onProgress = (progress) => progress.type === "notice" && said.push(progress.text);
  const model = await startLocalModel(source, { settings: purpleOf(env), onProgress, signal });
  onTestFinished(() => model.close());
  return { ...model, said };
}
