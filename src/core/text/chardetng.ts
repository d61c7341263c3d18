import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

interface Chardetng {
  memory: { buffer: ArrayBuffer };
  __wbindgen_malloc(size: number): number;
  detect(result: number, start: number, length: number): void;
}

/** It reads about 10 MB a second, so it gets this much after the plain ASCII, up to the end of a line. */
const SAMPLE_BYTES = 500_000;

declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Chardetng };
};

/** `detect` of chardetng-wasm, whose own entry point imports the wasm file in a way that needs a bundler on Node 20. */
export function detect(whole: Uint8Array): string {
  const from = whole.findIndex((byte) => byte > 0x7f);
  const bytes = whole.subarray(0, whole.indexOf(0x0a, from + SAMPLE_BYTES) + 1 || undefined);
  const code = readFileSync(createRequire(import.meta.url).resolve("chardetng-wasm/dist/chardetng_wasm_bg.wasm"));
  const imports = { "./chardetng_wasm_bg.js": { __wbindgen_throw: () => {} } };
  const wasm = new WebAssembly.Instance(new WebAssembly.Module(code), imports).exports;
  const [result, start] = [wasm.__wbindgen_malloc(8), wasm.__wbindgen_malloc(bytes.length)];
  new Uint8Array(wasm.memory.buffer).set(bytes, start);
  wasm.detect(result, start, bytes.length);
  const [name = 0, length] = new Uint32Array(wasm.memory.buffer, result, 2);
  return Buffer.from(wasm.memory.buffer, name, length).toString().toLowerCase();
}
