import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { NoSkips } from "./test/support/no-skips.js";

const e2e = "test/**/*.e2e.test.ts";
/** The scripts in .ci install what these need, and run them. */
const interop = "test/interop/**/*.test.ts";

export default defineConfig({
  test: {
    globalSetup: "test/support/bundle.ts",
    reporters: process.env.CI ? ["default", new NoSkips()] : ["default"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // One more than the cores, since tests also wait on sockets and other programs.
    maxWorkers: availableParallelism() + 1,
    projects: [
      { extends: true, test: { name: "quick", include: ["test/**/*.test.ts"], exclude: [e2e, interop] } },
      { extends: true, test: { name: "e2e", include: [e2e], exclude: [interop] } },
      { extends: true, test: { name: "interop", include: [interop] } },
    ],
  },
});
