import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const e2e = "test/**/*.e2e.test.ts";

export default defineConfig({
  test: {
    globalSetup: "test/support/bundle.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // One more than the cores, since tests also wait on sockets and other programs.
    maxWorkers: availableParallelism() + 1,
    projects: [
      { extends: true, test: { name: "quick", include: ["test/**/*.test.ts"], exclude: [e2e] } },
      { extends: true, test: { name: "e2e", include: [e2e] } },
    ],
  },
});
