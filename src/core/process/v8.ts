import { setFlagsFromString } from "node:v8";

const START_MS = 500;

/**
 * Where memory is plentiful, V8 lets garbage grow to three times the live heap before it collects, so a long run looks
 * like a leak. Only our own processes call this: a program that uses the library keeps its own settings.
 */
export function tuneV8(): void {
  // Once a flag has changed, Node compiles each of its own modules from source, so the start goes first.
  setTimeout(setFlags, START_MS).unref();
}

function setFlags(): void {
  setFlagsFromString("--heap-growing-percent=60");
  // Node 20 optimises code so early that compiling takes a quarter of a run's CPU time, and compiles it plainly too late.
  if (!process.versions.v8.startsWith("11.3.")) return;
  setFlagsFromString("--ticks-before-optimization=40 --no-baseline-batch-compilation");
}
