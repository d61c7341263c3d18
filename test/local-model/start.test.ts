import { expect, it } from "vitest";
import { childEnvironment } from "../../src/core/settings/host.js";
import { buildsAmong, chooseBuild } from "../../src/local-model/cached.js";
import { isLocalModel, startLocalModel } from "../../src/local-model/start.js";
import { hostOf, purpleOf } from "../support/settings.js";

it("tells local models from the names of an endpoint's", () => {
  const names = ["builtin", "a/B.GGUF", "hf:a/b:Q4_0", "gpt-4o", "qwen/qwen3-4b", "hf.co/a/b-GGUF"];
  expect(names.map(isLocalModel)).toEqual([true, true, true, false, false, false]);
});

it("chooses a whole build of a GGUF repository", () => {
  const split = ["BF16/m-BF16-00001-of-00002.gguf", "BF16/m-BF16-00002-of-00002.gguf"];
  const others = ["mmproj-F16.gguf", "m-UD-Q4_K_XL.gguf", "m.q4_k_m.gguf", "m-Q6_K-00001-of-00002.gguf", "README.md"];
  const parts = (quant) => chooseBuild(buildsAmong([...split, ...others]), quant)?.parts;
  expect([undefined, "bf16", "UD-Q4_K_XL"].map(parts)).toEqual([["m.q4_k_m.gguf"], split, ["m-UD-Q4_K_XL.gguf"]]);
  expect(["F16", "Q6_K"].map(parts)).toEqual([undefined, undefined]);
});

it("gives the model's process the network's settings, and no secret", () => {
  const kept = { PATH: "/bin", https_proxy: "p", NODE_EXTRA_CA_CERTS: "c" };
  const secret = { HF_TOKEN: "t", HF_TOKEN_PATH: "t", OPENAI_API_KEY: "k", GAIA_AUTH_TOKEN: "t" };
  expect(childEnvironment(hostOf({ ...kept, ...secret }), "network", "gpu")).toEqual(kept);
});

it.each([
  ["missing.gguf", {}, /no model at .*missing\.gguf/],
  ["hf:no-owner", {}, /hf:OWNER\/REPO/],
  ["builtin", { GAIA_MODEL_THREADS: "many" }, /GAIA_MODEL_THREADS must be a whole number/],
])("gives a usage error for %j %j", async (source, env, message) => {
  const { signal } = new AbortController();
  const start = async () => startLocalModel(source, { settings: purpleOf(env), signal, onProgress() {} });
  await expect(start()).rejects.toMatchObject({ name: "UsageError", message: expect.stringMatching(message) });
});
