import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GGMLQuantizationType, gguf } from "@huggingface/gguf";
import fc from "fast-check";
import { expect, it } from "vitest";
import { convertOnce } from "../../src/local-model/convert/convert.js";
import { quantise, toFloats } from "../../src/local-model/convert/numbers.js";
import { tempFolder } from "../support/files.js";
import { converted, safetensors, tinyGguf, tinyLlama, tinyWeights, writeModel } from "./support.js";

function dequantise(bytes, count) {
  const signed = new Int8Array(bytes);
  return Array.from({ length: count }, (_, at) => {
    const block = 34 * Math.floor(at / 32);
    return toFloats(signed.slice(block, block + 2).buffer, "F16")[0] * signed[block + 2 + (at % 32)];
  });
}

async function readGguf(path) {
  const { metadata, tensorInfos, tensorDataOffset } = await gguf(path, { allowLocalFile: true });
  const tensor = (name) => {
    const info = tensorInfos.find((candidate) => candidate.name === name);
    return info && { ...info, bytes: readFileSync(path).subarray(Number(tensorDataOffset + info.offset)) };
  };
  return { metadata, tensor };
}

it("reads both 16-bit float formats", () => {
  const read = (type, ...bits) => [...toFloats(Uint16Array.from(bits).buffer, type)];
  expect(read("F16", 0x3c00, 0xc100, 0x0001, 0x7bff)).toEqual([1, -2.5, 2 ** -24, 65504]);
  expect(read("BF16", 0x3f80, 0xc020, 0)).toEqual([1, -2.5, 0]);
});

it("keeps every weight within about half a step of Q8_0", () => {
  const block = fc.array(fc.integer({ min: -1e6, max: 1e6 }), { minLength: 32, maxLength: 32 });
  const property = fc.property(block, fc.constantFrom(0, 1e-10, 1e-8, 1e-6, 1e-3), (numbers, size) => {
    const values = Float32Array.from(numbers, (number) => number * size);
    const step = Math.max(...values.map(Math.abs)) / 127;
    const errors = dequantise(quantise(values), 32).map((value, at) => Math.abs(value - values[at]));
    expect(Math.max(...errors)).toBeLessThanOrEqual(step * 0.57 + 127 * 2 ** -25);
  });
  fc.assert(property, { seed: 1 });
});

it("writes the shapes, types, rotary row order and tokens that llama.cpp expects", async () => {
  const { metadata, tensor } = await readGguf(await converted());
  expect(metadata).toMatchObject({ "llama.attention.head_count_kv": 1, "tokenizer.ggml.pre": "smollm" });
  expect(metadata["tokenizer.ggml.token_type"].slice(256)).toEqual([1, 3, 3, 5]);
  expect(tensor("output_norm.weight").dtype).toBe(GGMLQuantizationType.F32);
  expect(tensor("blk.0.attn_k.weight")).toMatchObject({ shape: [64n, 32n], dtype: GGMLQuantizationType.Q8_0 });

  const original = tinyWeights()["model.layers.0.self_attn.q_proj.weight"].values;
  const written = dequantise(tensor("blk.0.attn_q.weight").bytes, 64 * 64);
  for (const [row, from] of Object.entries({ 0: 0, 1: 16, 2: 1, 31: 31, 32: 32, 33: 48 })) {
    expect(written[row * 64 + 5]).toBeCloseTo(original[from * 64 + 5], 2);
  }
});

it("gives the same file for sharded weights, and for JSON saved on Windows", async () => {
  const { "model.safetensors": _, ...files } = tinyLlama();
  const weights = Object.entries(tinyWeights());
  const path = await converted({
    ...files,
    "config.json": `\ufeff${files["config.json"]}\r\n`,
    "model-00001-of-00002.safetensors": safetensors(Object.fromEntries(weights.slice(0, 5))),
    "model-00002-of-00002.safetensors": safetensors(Object.fromEntries(weights.slice(5))),
  });
  expect(readFileSync(path).equals(await tinyGguf())).toBe(true);
});

it("leaves out tied output weights, and stretches only the slow rotations of a Llama 3", async () => {
  const config = { tie_word_embeddings: true, rope_theta: 5e5, rope_scaling: { rope_type: "llama3", factor: 32 } };
  const { tensor } = await readGguf(await converted(tinyLlama({ config })));
  const { bytes } = tensor("rope_freqs.weight");
  expect([bytes.readFloatLE(0), bytes.readFloatLE(15 * 4)]).toEqual([1, 32]);
  expect(tensor("output.weight")).toBeUndefined();
});

it.each([
  ["another architecture", tinyLlama({ config: { model_type: "gpt2" } }), /it is "gpt2", not "llama".*GGUF/],
  ["an unknown tokenizer", tinyLlama({ tokenizer: { pre_tokenizer: { type: "Metaspace" } } }), /its tokenizer is not/],
  ["a missing tensor", tinyLlama({ config: { num_hidden_layers: 2 } }), /lack model\.layers\.1\./],
  ["broken JSON", { ...tinyLlama(), "config.json": "{" }, /config\.json is not valid JSON/],
  ["a Git LFS pointer", { ...tinyLlama(), "model.safetensors": "version https://git-lfs" }, /not a safetensors/],
  ["cut weights", { ...tinyLlama(), "model.safetensors": safetensors(tinyWeights()).subarray(0, -9) }, /cut short/],
])("names the cause when it is given %s", async (_, files, message) => {
  await expect(converted(files)).rejects.toThrow(message);
});

it("has no file under the final name until it is whole, and clears what a killed conversion left", async () => {
  const folder = tempFolder();
  const target = join(folder, "tiny.gguf");
  writeFileSync(`${target}.partial-killed`, "GGUF");
  const seen = new Set();
  await convertOnce(writeModel(tinyLlama()), target, () => seen.add(existsSync(target)));
  expect([...seen]).toEqual([false]);
  expect(readdirSync(folder)).toEqual(["tiny.gguf"]);
});

it("converts once when two callers want the same model", async () => {
  const [source, target, said] = [writeModel(tinyLlama()), join(tempFolder(), "tiny.gguf"), []];
  await Promise.all([1, 2].map(() => convertOnce(source, target, ({ text = "" }) => said.push(text))));
  expect(said.filter((text) => text.startsWith("Converting"))).toHaveLength(1);
  expect(readFileSync(target).equals(await tinyGguf())).toBe(true);
});
