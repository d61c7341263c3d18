import { readdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { builtinModels } from "../../src/local-model/source.js";
import { checkLocalModel } from "../../src/local-model/start.js";
import { gaia, startGaia, until } from "../support/cli.js";
import { tempFolder } from "../support/files.js";
import { deadUrl, serve } from "../support/http.js";
import { purpleOf } from "../support/settings.js";
import { converted, fetchEngine, modelEnv, serveHub, started, tinyGguf, tinyLlama, writeModel } from "./support.js";

const [first, second] = builtinModels.map(({ repo }) => repo);
const isClosed = (url) =>
  fetch(url).then(
    () => false,
    () => true,
  );

beforeAll(fetchEngine);

describe("starting a model", () => {
  it("uses the first built-in model, fetched without a token", async () => {
    const hub = await serveHub({ [first]: { "m-Q4_K_M.gguf": await tinyGguf(), "m-Q8_0.gguf": "other" } });
    const env = modelEnv({ HF_ENDPOINT: hub.url, HF_TOKEN: "hf_secret", HF_HOME: tempFolder() });
    writeFileSync(join(env.HF_HOME, "token"), "hf_secret");
    expect((await checkLocalModel(purpleOf(env))).map(({ state }) => state)).toEqual(["ok", "warn"]);

    const { model, said } = await started("builtin", env);
    expect(model).toBe(`${first}:Q4_K_M`);
    expect(said[0]).toContain(`${first} (1 MB) from ${new URL(hub.url).host} to ${env.HF_HUB_CACHE}`);
    expect(hub.requests.filter(({ headers, url }) => headers.authorization || url.includes("Q8_0"))).toEqual([]);
    expect((await checkLocalModel(purpleOf(env)))[1]).toMatchObject({
      state: "ok",
      detail: expect.stringContaining(model),
    });
  });

  it("converts the second when the first is refused, and then needs neither the Hub nor the download", async () => {
    const hub = await serveHub({ [second]: tinyLlama() });
    const env = modelEnv({ HF_ENDPOINT: hub.url });
    expect((await started("builtin", env)).said.join("\n")).toMatch(/refused.*instead\.\nDownloading.*\nConverting/);

    rmSync(join(env.HF_HUB_CACHE, `models--${second.replace("/", "--")}`), { recursive: true });
    const asked = hub.requests.length;
    expect((await started("builtin", env)).said).toEqual([`Loading the model ${second}:Q8_0.`]);
    expect(hub.requests).toHaveLength(asked);
  });

  it.each([
    ["fails its checksum", (bytes) => bytes.reverse(), /wrong checksum/],
    ["will not load", (bytes) => bytes, /Cannot load/],
  ])("uses the second when the first %s", async (_, change, message) => {
    const repos = { [first]: { "m-Q4_K_M.gguf": (await tinyGguf()).subarray(0, -999) }, [second]: tinyLlama() };
    const hub = await serveHub(repos, (path, bytes, response) =>
      response.end(/gguf/.test(path) ? change(bytes) : bytes),
    );
    const { model, said } = await started("builtin", modelEnv({ HF_ENDPOINT: hub.url }));
    expect([model, said.join()]).toEqual([`${second}:Q8_0`, expect.stringMatching(message)]);
  });

  it("keeps the system prompt's state, and no question, for the next process, unless the file is damaged", async () => {
    const [path, env] = [await converted(), modelEnv()];
    const [system, question] = ["Rules. ".repeat(30), "A question"];
    const messages = [
      { role: "system", content: system },
      { role: "user", content: question },
    ];
    const askAnew = async () => {
      const { baseUrl } = await started(path, env);
      const body = JSON.stringify({ messages, temperature: 0, max_tokens: 8 });
      const { choices, timings } = await (await fetch(`${baseUrl}/chat/completions`, { method: "POST", body })).json();
      return [timings.cache_n, choices[0].message.content];
    };
    const [, reply] = await askAnew();
    expect(await askAnew()).toEqual([`<system\n${system}>\n<user\n`.length, reply]);

    const state = readdirSync(env.HF_HUB_CACHE, { recursive: true }).find((name) => name.endsWith(".state"));
    truncateSync(join(env.HF_HUB_CACHE, state), 5000);
    expect(await askAnew()).toEqual([0, reply]);
  });

  it("says what to set when there is no network and no model", async () => {
    const { status, stderr } = await gaia(["model", "--port", 0], { env: modelEnv({ HF_ENDPOINT: await deadUrl() }) });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/ECONNREFUSED.*HF_ENDPOINT.*OPENAI_BASE_URL/s)]);
  });

  it("fetches no weights that it cannot use", async () => {
    const builds = { "m-Q2_K.gguf": "a", "m-Q6_K.gguf": "b" };
    const hub = await serveHub({ "a/gpt": tinyLlama({ config: { model_type: "gpt2" } }), "a/builds": builds });
    const env = modelEnv({ HF_ENDPOINT: hub.url });
    await expect(started("hf:a/gpt", env)).rejects.toThrow(/cannot be converted/);
    await expect(started("hf:a/builds:Q5_0", env)).rejects.toThrow(/comes as Q2_K, Q6_K/);
    expect(hub.requests.filter(({ url }) => /safetensors|gguf/.test(url))).toEqual([]);
  });

  it("reports a busy port before it downloads", async () => {
    const hub = await serve(() => ({}));
    const { status, stderr } = await gaia(["model", "--port", hub.port], { env: modelEnv({ HF_ENDPOINT: hub.url }) });
    expect([status, stderr, hub.requests]).toEqual([1, expect.stringMatching(/is in use/), []]);
  });

  it("names a file that is not a model", async () => {
    const path = join(writeModel({ "page.gguf": "<html>Not found</html>" }), "page.gguf");
    await expect(started(path, modelEnv())).rejects.toThrow(/Cannot load .*page\.gguf: .*GGUF/);
  });

  it("serves a file until Ctrl-C, with the window that was asked for", async () => {
    const env = modelEnv({ GAIA_MODEL_CONTEXT: "256" });
    const command = startGaia(["model", await converted(), "--port", 0, "--json"], { env });
    const served = JSON.parse((await command.printed(/^\{.*\}/s))[0]);
    expect([served.model, served.window, await isClosed(served.base_url)]).toEqual(["tiny", 256, false]);
    command.child.kill("SIGINT");
    expect([(await command.ended).status, await isClosed(served.base_url)]).toEqual([0, true]);
  });

  it("ends a download when it is aborted, or when its parent is killed", async () => {
    const stalled = [];
    const hub = await serveHub({ "a/b": { "m.gguf": await tinyGguf() } }, (_, bytes, response) => {
      response.write(bytes.subarray(0, 1000));
      stalled.push(response);
    });
    const env = () => modelEnv({ HF_ENDPOINT: hub.url, HF_HUB_DOWNLOAD_TIMEOUT: "600" });
    const controller = new AbortController();
    const starting = started("hf:a/b", env(), { signal: controller.signal });
    await until(() => stalled[0]);
    controller.abort(new Error("Stopped."));
    await expect(starting).rejects.toThrow("Stopped.");

    const command = startGaia(["model", "hf:a/b", "--port", 0], { env: env() });
    await until(() => stalled[1]);
    command.child.kill("SIGKILL");
    await until(() => stalled.every((response) => response.destroyed));
  });

  it("dies with its parent in the middle of a reply", async () => {
    const path = await converted(tinyLlama({ config: { max_position_embeddings: 16_384 } }));
    const command = startGaia(["model", path, "--port", 0], { env: modelEnv() });
    const [baseUrl] = await command.printed(/http:\S+/);
    const schema = { type: "array", minItems: 500, items: { type: "string", minLength: 500 } };
    const request = { messages: [{ role: "user" }], stream: true, response_format: { type: "json_object", schema } };
    const reply = await fetch(`${baseUrl}/chat/completions`, { method: "POST", body: JSON.stringify(request) });
    command.child.kill("SIGKILL");
    await expect(reply.text()).rejects.toThrow();
    await until(() => isClosed(baseUrl));
  });
});
