import { describe, expect, it } from "vitest";
import { planRerun } from "../../../src/cli/rerun-plan.js";
import { modelSettings } from "../../../src/core/settings/model.js";
import { localSource } from "../../../src/launch/model.js";
import { purpleOf } from "../../support/settings.js";

const limits = {
  dataset: "practice",
  split: "validation",
  level: 1,
  timeout: 60,
  max_steps: 5,
  concurrency: 2,
  repeat: 3,
  scorer: "tolerant",
  max_cost: 4,
};
const old = (settings, server, more = {}) => ({
  settings: limits,
  agent: { kind: "executor", url: null, settings, profile: { model: { server } }, ...more },
});

const LOCAL = "http://127.0.0.1:8080/v1";
const served = old({ OPENAI_BASE_URL: LOCAL, OPENAI_MODEL: "m", GAIA_CONTEXT_WINDOW: "8192" }, "llama-server");
const builtin = old({}, "gaia-model");
const keyed = old({}, "openai");
const key = { OPENAI_API_KEY: "invented" };

/** The model that a launch with this plan would use. Nothing is started. */
function modelOf(run, flags, env) {
  const { options } = planRerun(flags, env, run);
  const now = purpleOf(options.env, options);
  const { baseUrl, model, window } = modelSettings(now);
  return localSource(now, true) ?? [baseUrl, model, window].filter(Boolean).join(" ");
}

describe("the agent of a rerun", () => {
  it.each([
    ["stays on the old endpoint although a key is set", served, {}, key, `${LOCAL} m 8192`],
    ["stays on the built-in model although a key is set", builtin, {}, key, "builtin"],
    ["stays with the provider of its key", keyed, {}, key, "https://api.openai.com/v1 gpt-6-luna"],
    ["takes another model without the old one's window", served, { model: "n" }, {}, `${LOCAL} n`],
    ["takes a model from the environment", served, {}, { OPENAI_MODEL: "n" }, `${LOCAL} n`],
    ["leaves the endpoint for a model on this machine", served, { model: "builtin" }, {}, "builtin"],
    ["leaves the built-in model for an endpoint", builtin, { baseUrl: LOCAL }, {}, LOCAL],
    ["is the environment's alone with --fresh", served, { fresh: true }, key, "https://api.openai.com/v1 gpt-6-luna"],
  ])("%s", (_, run, flags, env, expected) => {
    expect(modelOf(run, flags, env)).toBe(expected);
  });

  it.each([
    ["the built-in model when the key is gone", keyed, {}, /no key for it is set/],
    ["another provider's key", keyed, { OPENROUTER_API_KEY: "invented" }, /environment selects https:..openrouter/],
    [
      "a paid model that the old flags overrode",
      builtin,
      { ...key, OPENAI_MODEL: "gpt-4o" },
      /a model on this machine/,
    ],
    ["another host", served, { OPENAI_BASE_URL: "https://paid.invalid/v1" }, /--base-url or --model/],
    ["any agent for a predictions file", old({}, undefined, { kind: "predictions" }), key, /has no agent/],
  ])("never falls to %s", (_, run, env, message) => {
    expect(() => planRerun({}, env, run)).toThrow(message);
  });

  it("keeps the old selection and limits unless they are given, and leaves a remote agent only when told to", () => {
    const remote = old({}, undefined, { kind: "remote", url: "http://127.0.0.1:9010" });
    const kept = { dataset: "practice", level: 1, maxSteps: 5, repeat: 3, scorer: "tolerant", maxCost: 4 };
    expect(planRerun({ timeout: 9 }, key, remote).options).toMatchObject({
      ...kept,
      timeout: 9,
      concurrency: 2,
      agent: remote.agent.url,
    });
    const { agent, concurrency } = planRerun({ model: "m" }, key, remote).options;
    expect([agent, concurrency]).toEqual([undefined, undefined]);
  });
});
