import { setFlagsFromString } from "node:v8";

/**
 * Only our own processes call this: a program that uses the library keeps its own settings. Call it once the code is
 * loaded, since after a change of flags Node compiles each of its own modules from source.
 */
export function tuneV8(): void {
  // Where memory is plentiful, V8 lets garbage grow to three times the live heap, so a long run looks like a leak.
  setFlagsFromString("--heap-growing-percent=90");
  if (!process.versions.v8.startsWith("11.3.")) return;
  // Node 20 optimises code so early that compiling takes a quarter of a run's CPU time, and compiles it plainly too late.
  setFlagsFromString("--ticks-before-optimization=40 --no-baseline-batch-compilation");
  // Optimising the HTTP parser, which is WebAssembly, takes 40 MB and more time than it saves. Documents are read elsewhere.
  setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
}
