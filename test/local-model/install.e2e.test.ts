import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { engineFolder, loadLlamaCpp } from "../../src/local-model/install.js";
import { gaia } from "../support/cli.js";
import { tempFolder } from "../support/files.js";
import { serve } from "../support/http.js";

it("fetches one build of llama.cpp on first use, with progress, and nothing on the second", async () => {
  const [cache, progress] = [tempFolder(), []];
  const options = { cache, env: process.env, onProgress: (each) => progress.push(each) };
  const { getLlama } = await loadLlamaCpp(false, options);
  expect((await getLlama({ build: "never", gpu: false })).cpuMathCores).toBeGreaterThan(0);
  expect(readdirSync(join(engineFolder(cache), "node_modules/@node-llama-cpp"))).toHaveLength(1);
  expect(progress.at(-1)).toMatchObject({ type: "bytes", done: progress.at(-1).total });

  progress.length = 0;
  await loadLlamaCpp(false, { ...options, env: {} });
  expect(progress).toEqual([]);
});

it("asks the project's registry, and keeps nothing whose checksum is not the pinned one", async () => {
  const locked = Object.entries(JSON.parse(readFileSync(packagePath("assets/engine-lock.json"), "utf8")).packages);
  const registry = await serve(({ url }, response) => {
    if (url.endsWith(".tgz")) return void response.end(gzipSync(Buffer.alloc(1024)));
    const name = decodeURIComponent(url.slice(1));
    const versions = locked
      .filter(([path]) => path.endsWith(`node_modules/${name}`))
      .map(([, { version }]) => [version, { name, version, dist: { tarball: `${registry.url}/empty.tgz` } }]);
    return { name, versions: Object.fromEntries(versions) };
  });
  const [cwd, cache] = [tempFolder(), tempFolder()];
  writeFileSync(join(cwd, "package.json"), "{}");
  writeFileSync(join(cwd, ".npmrc"), `registry=${registry.url}\n`);
  const { status, stderr } = await gaia(["model", "--port", 0], { cwd, env: { HF_HUB_CACHE: cache } });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/Cannot fetch llama\.cpp.*EINTEGRITY.*OPENAI_API_KEY/s)]);
  expect(registry.requests.length).toBeGreaterThan(0);
  expect(readdirSync(join(cache, "gaia-engine"))).toEqual([]);
});
