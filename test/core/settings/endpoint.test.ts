import { describe, expect, it } from "vitest";
import { modelSettings } from "../../../src/core/settings/model.js";
import { plannerSettings, sideModel } from "../../../src/core/settings/side-models.js";
import { purpleOf } from "../../support/settings.js";

const keys = { OPENAI_API_KEY: "openai", ANTHROPIC_API_KEY: "anthropic", GEMINI_API_KEY: "gemini" };
const others = { ...keys, OPENAI_API_KEY: undefined };
const OPENAI = "https://api.openai.com/v1";
const ANTHROPIC = "https://api.anthropic.com/v1";
const GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai";
const OWN = "http://127.0.0.1:1/v1";

function route(settings) {
  const { baseUrl, api, apiKey } = modelSettings(settings);
  return [baseUrl, api, apiKey];
}

it.each([
  [keys, [OPENAI, "responses", "openai"]],
  [others, [undefined, "chat", undefined]],
  [{ ...keys, GAIA_API: "chat" }, [OPENAI, "chat", "openai"]],
  [{ ...keys, OPENAI_MODEL: "claude-opus-5" }, [ANTHROPIC, "anthropic", "anthropic"]],
  [{ OPENAI_API_KEY: "openai", OPENAI_MODEL: "claude-opus-5" }, [ANTHROPIC, "anthropic", undefined]],
  [{ ...keys, OPENAI_MODEL: "gemini-3-pro" }, [GEMINI, "chat", "gemini"]],
  [
    { ...keys, OPENAI_MODEL: "claude-x", ANTHROPIC_BASE_URL: "http://127.0.0.1:1/a" },
    ["http://127.0.0.1:1/a/v1", "anthropic", "anthropic"],
  ],
  [{ ...keys, OPENAI_MODEL: "claude-x", OPENAI_BASE_URL: OWN }, [OWN, "chat", "openai"]],
  [{ ...keys, GAIA_API: "anthropic", OPENAI_BASE_URL: OWN }, [OWN, "anthropic", "anthropic"]],
  [{ ...others, OPENAI_MODEL: "qwen", OPENAI_BASE_URL: OWN }, [OWN, "chat", undefined]],
  [
    { ...others, OPENAI_MODEL: "anthropic/claude-x", OPENROUTER_API_KEY: "router" },
    ["https://openrouter.ai/api/v1", "chat", "router"],
  ],
  [{ OPENAI_API_KEY: "openai", OPENAI_BASE_URL: `${GEMINI}/` }, [GEMINI, "chat", "openai"]],
  [{ OPENAI_BASE_URL: `${OWN}/responses` }, [OWN, "responses", undefined]],
  [
    { ...keys, OPENAI_BASE_URL: "https://r.openai.azure.com" },
    ["https://r.openai.azure.com/openai/v1", "responses", "openai"],
  ],
  [
    { ...keys, OPENAI_BASE_URL: "https://r.openai.azure.com/openai/responses?api-version=1" },
    ["https://r.openai.azure.com/openai", "responses", "openai"],
  ],
])("%j reaches %j", (env, expected) => {
  expect(route(purpleOf(env))).toEqual(expected);
});

describe("a second model", () => {
  const extras = { GAIA_EXTRA_HEADERS: '{"x-key": "secret"}', GAIA_EXTRA_BODY: '{"a": 1}' };

  it.each([
    [{ ...keys, GAIA_PLANNER_MODEL: "claude-x" }, [ANTHROPIC, "anthropic", "anthropic"], false],
    [{ ...keys, OPENAI_MODEL: "claude-x", GAIA_PLANNER_MODEL: "gpt-6-luna" }, [OPENAI, "responses", "openai"], false],
    [{ ...keys, OPENAI_BASE_URL: OWN, GAIA_PLANNER_MODEL: "claude-x" }, [OWN, "chat", "openai"], true],
    [{ ...others, OPENAI_BASE_URL: OWN, GAIA_PLANNER_MODEL: "gemini-x" }, [GEMINI, "chat", "gemini"], false],
    [{ ...keys, GAIA_PLANNER_MODEL: "claude-x", GAIA_PLANNER_BASE_URL: OWN }, [OWN, "chat", undefined], false],
  ])("with %j reaches %j", (env, expected, sharesExtras) => {
    const planner = plannerSettings(purpleOf({ ...env, ...extras }));
    expect(route(planner)).toEqual(expected);
    expect([Boolean(planner.extraHeaders), Boolean(planner.extraBody)]).toEqual([sharesExtras, sharesExtras]);
  });

  it("transcribes for Claude at OpenAI, where there is a key for it", () => {
    const transcriber = (env) => sideModel(purpleOf({ ...env, OPENAI_MODEL: "claude-x" }), "transcription");
    expect(transcriber(keys)).toMatchObject({ baseUrl: OPENAI, apiKey: "openai", model: "gpt-transcribe" });
    expect(transcriber(others)).toBeUndefined();
  });
});
