import { readFileSync } from "node:fs";
import { Command } from "commander";
import { parse } from "dotenv";
import { describe, expect, it } from "vitest";
import { generatedFiles } from "../../../scripts/settings-files.js";
import { addEvaluatorFlags, addExecutorFlags } from "../../../src/cli/run-flags.js";
import { fetchFor } from "../../../src/core/net/http.js";
import { packagePath } from "../../../src/core/process/package.js";
import { flagRows } from "../../../src/core/settings/flags.js";
import { childEnvironment } from "../../../src/core/settings/host.js";
import { recordedVariables, settingsToStore } from "../../../src/core/settings/recorded.js";
import { redactor } from "../../../src/core/settings/secrets.js";
import { rows, sections } from "../../../src/core/settings/table/index.js";
import { changedVariables, withStoredSettings } from "../../../src/launch/stored-settings.js";
import { serve } from "../../support/http.js";
import { greenOf, hostOf, purpleOf } from "../../support/settings.js";

describe("the table", () => {
  it.each(Object.entries(generatedFiles))("has written %s (if not, run `npm run settings`)", (path, content) => {
    expect(readFileSync(packagePath(path), "utf8")).toBe(content);
  });

  it("has each name and variable once, and records no secret", () => {
    const all = Object.values(sections).flatMap(Object.values);
    expect(new Set(all.map(({ variable }) => variable)).size).toBe(all.length);
    expect(rows).toHaveLength(all.length);
    expect(all.filter(({ secret, recorded }) => secret && recorded)).toEqual([]);
  });

  it("gives each flag under its row's name, with the row's help", () => {
    const { options } = addExecutorFlags(addEvaluatorFlags(new Command()));
    expect(options.map((option) => [option.attributeName(), option.description])).toEqual(
      flagRows.map(([name, { help }]) => [name, expect.stringContaining(help)]),
    );
  });

  it("accepts its own defaults and examples, as a user would uncomment them", () => {
    const env = parse(generatedFiles[".env.example"].replace(/^# (?=[A-Z_]+=.)/gm, ""));
    expect(purpleOf(env)).toMatchObject({ votes: 3, leakGuard: true, prices: { prompt: 2.5, completion: 10 } });
    expect(greenOf(env)).toMatchObject({ maxEvaluations: 32, hubOffline: false });
  });
});

describe("parsing", () => {
  it("blames the flag or the variable, whichever the user wrote, and names every mistake at once", () => {
    expect(() => purpleOf({}, { temperature: "hot" })).toThrow(
      /^--temperature must be a number from 0 to 2, not "hot"/,
    );
    expect(() => purpleOf({ GAIA_TEMPERATURE: "hot", GAIA_VOTES: "0" })).toThrow(/^GAIA_TEMPERATURE .*\nGAIA_VOTES /);
    expect(purpleOf({ GAIA_TEMPERATURE: "hot" }, { temperature: 0 }).temperature).toBe(0);
  });

  it("lets each agent start whatever is wrong with the other's settings, and keeps the Hub token from the purple", () => {
    expect(greenOf({ GAIA_SANDBOX: "jail", HUGGING_FACE_HUB_TOKEN: "hf_12345678" }).hubToken).toBe("hf_12345678");
    expect(JSON.stringify(purpleOf({ GAIA_SITE_PORT: "x", HF_TOKEN: "hf_12345678" }))).not.toContain("hf_12345678");
  });

  it("gives plain data, which reaches another process unchanged", () => {
    const settings = purpleOf({ GAIA_ALLOW_HOSTS: "a.example:81" }, { extraBody: { a: [1] }, tools: [] });
    expect(settings).toMatchObject({ allowHosts: [{ host: "a.example", port: 81 }], extraBody: { a: [1] }, tools: [] });
    expect(JSON.parse(JSON.stringify(settings))).toEqual(settings);
  });

  it.each(['{"X-Team": "blue", "X-Auth": "Bearer k-12345678"}', "X-Team: blue\nX-Auth: Bearer k-12345678"])(
    "reads the headers %j, and treats them as secrets",
    (GAIA_EXTRA_HEADERS) => {
      const { extraHeaders, host } = purpleOf({ GAIA_EXTRA_HEADERS });
      expect(extraHeaders).toEqual({ "X-Team": "blue", "X-Auth": "Bearer k-12345678" });
      expect(redactor(host)("blue k-12345678")).toBe("blue [redacted]");
    },
  );

  it("treats a collector's headers as secrets too", () => {
    const { host } = purpleOf({ OTEL_EXPORTER_OTLP_HEADERS: "team=blue,Authorization=Bearer%20k-12345678" });
    expect(redactor(host)("blue k-12345678")).toBe("blue [redacted]");
  });

  it.each([
    ["GAIA_EXTRA_HEADERS", '{"X-Auth": "k-12345678"'],
    ["GAIA_EXTRA_BODY", '["k-12345678"]'],
    ["OPENAI_BASE_URL", "user:k-12345678@host"],
    ["OPENAI_API_KEY", "k-12345678…"],
  ])("refuses a bad %s without quoting it", (name, value) => {
    expect(() => purpleOf({ [name]: value })).toThrow(new RegExp(`^${name} must(?!.*k-12345678)`));
  });
});

describe("the host", () => {
  it("gives a child process only what its purpose needs", () => {
    const host = hostOf({ PATH: "/bin", HTTPS_PROXY: "p:1", CUDA_PATH: "/cuda", OPENAI_API_KEY: "k", HF_TOKEN: "t" });
    expect(childEnvironment(host)).toEqual({ PATH: "/bin" });
    expect(childEnvironment(host, "network", "gpu")).toEqual({ PATH: "/bin", HTTPS_PROXY: "p:1", CUDA_PATH: "/cuda" });
  });

  it("sends a model's request through an HTTPS_PROXY that is written as host:port", async () => {
    const proxy = await serve(() => ({}));
    const asked = [];
    proxy.server.on("connect", (request, socket) => {
      asked.push(request.url);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    const fetch = fetchFor(hostOf({ HTTPS_PROXY: new URL(proxy.url).host }));
    await expect(fetch("https://model.test/v1/models")).rejects.toThrow();
    expect(asked).toEqual(["model.test:443"]);
  });
});

describe("a resume", () => {
  const agent = {
    settings: settingsToStore({ GAIA_VISION_MODEL: "eyes" }),
    recorded: recordedVariables,
    profile: null,
  };

  it("refuses another vision or transcription model, and restores one that is no longer set", () => {
    expect(changedVariables({ GAIA_VISION_MODEL: "other", GAIA_TRANSCRIPTION_MODEL: "ears" }, agent)).toEqual([
      "GAIA_VISION_MODEL was eyes and is now other",
      "GAIA_TRANSCRIPTION_MODEL was not set and is now ears",
    ]);
    expect(changedVariables({}, agent)).toEqual([]);
    expect(withStoredSettings({}, agent)).toEqual({ GAIA_VISION_MODEL: "eyes" });
  });

  it("keeps today's value of what an older run did not record", () => {
    const [older, env] = [{ settings: {}, profile: null }, { GAIA_VISION_MODEL: "eyes" }];
    expect(changedVariables(env, older)).toEqual([]);
    expect(withStoredSettings(env, older)).toEqual(env);
  });
});
