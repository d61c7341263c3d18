import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { Cleanup } from "../../../src/core/process/cleanup.js";
import { readScenario } from "../../../src/launch/scenario/file.js";
import { startScenario } from "../../../src/launch/scenario/scenario.js";
import { folderWith } from "../../agentbeats/support.js";
import { deadUrl, serve } from "../../support/http.js";
import { greenOf } from "../../support/settings.js";

const foreignCard = {
  name: "Another green",
  description: "",
  version: "1",
  protocolVersion: "0.3.0",
  capabilities: {},
  defaultInputModes: ["text"],
  defaultOutputModes: ["text"],
  skills: [],
};

async function start(green_agent, { env = {}, cardTimeout = 600 } = {}) {
  const scenario = readScenario(join(folderWith({ green_agent }), "scenario.toml"));
  const { signal } = new AbortController();
  const cleanup = new Cleanup();
  onTestFinished(cleanup.close);
  return startScenario(scenario, { env, settings: greenOf(env), signal, cleanup, cardTimeout, onProgress() {} });
}

/** The command line prints such an error, and exits with status 1. */
const failure = (message) => ({ name: "GaiaError", message: expect.stringMatching(message) });

describe("a scenario", () => {
  it("makes a row of each data part and each JSON text part of another team's green", async () => {
    const parts = [
      { kind: "text", text: "Well done." },
      { kind: "text", text: '{"a": 1}' },
      { kind: "data", data: { b: 2 } },
    ];
    const other = await serve(({ method, json }) => {
      if (method === "GET") return { ...foreignCard, url: other.url };
      const task = { kind: "task", id: "t", contextId: "c", status: { state: "completed" } };
      return { jsonrpc: "2.0", id: json.id, result: { ...task, artifacts: [{ artifactId: "r", parts }] } };
    });
    const { file } = await (await start({ endpoint: other.url })).assess();
    expect(file.results).toEqual([{ a: 1 }, { b: 2 }]);
  });

  it("refuses to start an agent where another one listens", async () => {
    const { url } = await serve(() => ({}));
    await expect(start({ endpoint: url, cmd: "node -v" })).rejects.toMatchObject(
      failure(/Something listens at .* already/),
    );
  });

  it.each([
    [`node -e "console.error('Bad key', process.env.MY_KEY); process.exit(7)"`, /status 7.\n +Bad key \[redacted\]/],
    ["A=1 node -v", /no program "A=1" \(a cmd is not run by a shell\)/],
  ])("says why a cmd ended: %s", async (cmd, message) => {
    const started = start({ endpoint: await deadUrl(), cmd }, { env: { MY_KEY: "sk-12345678" } });
    await expect(started).rejects.toMatchObject(failure(message));
  });

  it("gives up on a card that never loads", async () => {
    const agent = { endpoint: await deadUrl(), cmd: 'node -e "setInterval(() => {}, 1000)"' };
    await expect(start(agent, { cardTimeout: 0.2 })).rejects.toMatchObject(failure(/cannot be reached/));
  });
});
