// Loaded into a service by the memory row. On SIGUSR2 it prints the bytes that a full collection leaves.
process.on("SIGUSR2", () => {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  console.log(heapUsed + external);
});
